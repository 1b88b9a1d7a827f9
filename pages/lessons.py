"""Take a lesson, or make your own from the views of any page."""

from attention_core.ui.app import ensure_frame

ensure_frame(__file__)

from attention_core.ui import prose
from attention_core.ui.screens.lessons import choosing, editing, outline, taking

source = choosing.pick_lesson()
if source.is_preview:
    editing.draw(source)
else:
    taking.draw(source)

prose.in_depth("lessons", "How to make a lesson")
outline.show_code(source)
