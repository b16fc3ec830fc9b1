extends VBoxContainer
## The last few lines of news, each of which fades. They are labels, so names stay text.

const MOST_LINES: int = 6
const SECONDS: float = 6.0

@export var line_alignment: BoxContainer.AlignmentMode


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
	if get_child_count() > MOST_LINES:
		get_child(0).free()
	var fade: Tween = line.create_tween()
	fade.tween_property(line, "modulate:a", 0.0, 0.5).set_delay(SECONDS)
	fade.tween_callback(line.queue_free)
