@tool
extends EditorPlugin
## The editor's Bake button, and the server's files in an exported game.

const Exporter := preload("export/exporter.gd")
const BAKE: String = "Bake tickback Level"

var _button: Button
var _report: AcceptDialog
var _exporter: Exporter


func _enter_tree() -> void:
	_button = Button.new()
	_button.text = "Bake Level"
	_button.tooltip_text = "Write what collides in this scene, and its markers, to a .level file."
	_button.flat = true
	_button.pressed.connect(_bake)
	add_control_to_container(CONTAINER_SPATIAL_EDITOR_MENU, _button)
	add_tool_menu_item(BAKE, _bake)
	_report = AcceptDialog.new()
	_report.title = BAKE
	_report.dialog_autowrap = true
	_button.add_child(_report)
	_exporter = Exporter.new()
	add_export_plugin(_exporter)


func _exit_tree() -> void:
	remove_export_plugin(_exporter)
	remove_tool_menu_item(BAKE)
	remove_control_from_container(CONTAINER_SPATIAL_EDITOR_MENU, _button)
	_button.queue_free()


func _bake() -> void:
	var scene: Node = EditorInterface.get_edited_scene_root()
	if scene and scene.scene_file_path:
		var baker: TickbackBaker = TickbackBaker.new()
		await baker.bake(scene)
		_report.dialog_text = baker.describe()
		print(_report.dialog_text)
	else:
		_report.dialog_text = "Open the level's scene and save it first: the file goes beside it."
	_report.popup_centered(Vector2i(Vector2(640, 0) * EditorInterface.get_editor_scale()))
