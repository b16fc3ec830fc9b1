extends VBoxContainer
## A short list of recent messages, each of which fades out after a few seconds.
##
## The HUD has one feed for kills and one for chat. The lines are plain [Label] nodes, so a player's
## name or message is never interpreted as BBCode.

const MAX_LINES: int = 6
const LINE_LIFETIME_S: float = 6.0

## The horizontal alignment of each line.
@export var line_alignment: BoxContainer.AlignmentMode


## Adds a line made of [param texts] side by side, each in the matching colour from [param colours].
## Removes the oldest line if the feed is full.
func add_line(texts: PackedStringArray, colours: PackedColorArray) -> void:
	var line: HBoxContainer = HBoxContainer.new()
	line.alignment = line_alignment
	line.mouse_filter = Control.MOUSE_FILTER_IGNORE
	for part: int in texts.size():
		var label: Label = Label.new()
		label.text = texts[part]
		label.self_modulate = colours[part]
		line.add_child(label)
	add_child(line)
	if get_child_count() > MAX_LINES:
		get_child(0).free()
	var fade: Tween = line.create_tween()
	fade.tween_property(line, "modulate:a", 0.0, 0.5).set_delay(LINE_LIFETIME_S)
	fade.tween_callback(line.queue_free)
