"""Take a lesson, make your own from the views of any page, or mark what a class has handed in."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

from attention_core import marking
from attention_core.ui import prose
from attention_core.ui.screens.lessons import choosing, editing, marks, outline, taking

source = choosing.pick_lesson()
if marks.is_chosen():
    marks.draw(source, marking.mark)
else:
    (editing if source.is_preview else taking).draw(source)
    prose.in_depth("lessons", "How to make a lesson")
    outline.show_code(source)
