"""The templates of the sentences that views/web/shared/reading.js writes during a gesture."""

from attention_core.phrases import blanks, say


def row_words() -> dict[str, str]:
    return {
        "itself": say("itself"),
        "noun": say("weight"),
        "none": blanks("{query} has no key that it may look at, so its weights and its output are all zero."),
        "all": blanks("{query} gives {noun} equally to all {count} keys: {most} each."),
        "all_allowed": blanks("{query} gives {noun} equally to all {count} keys that it may look at: {most} each."),
        "two": blanks("{query} gives its largest {noun}, {most}, to both {first} and {second}."),
        "three": blanks("{query} gives its largest {noun}, {most}, equally to {first}, {second} and {third}."),
        "many": blanks(
            "{query} gives its largest {noun}, {most}, equally to {count} keys, among them {first} and {second}.",
        ),
        "only": blanks("{query} gives most {noun} to {first} ({most})."),
        "then": blanks("{query} gives most {noun} to {first} ({most}), then {second} ({next})."),
        "then_two": blanks("{query} gives most {noun} to {first} ({most}), then {second} and {third} ({next} each)."),
        "then_many": blanks("{query} gives most {noun} to {first} ({most}), then {count} keys equally ({next} each)."),
    }


def change_words() -> dict[str, str]:
    """For the projection lab's "what changed", which the browser writes."""

    return {
        "some": blanks("You edited {edited}: {moved} changed; {stayed} stayed the same."),
        "all": blanks("You edited {edited}: {moved} changed."),
        "none": blanks("You edited {edited}: {stayed} stayed the same."),
        "comma": blanks("{first}, {second}"),
        "and": blanks("{first} and {second}"),
        "weights": say("the weights"),
        "output": say("the output"),
    }
