@tool
extends EditorPlugin
## The add-on's editor plugin.
##
## The plugin adds the Bake Level button and menu item, which run a [TickbackBaker] on the open
## scene, to write its collision geometry to a level file for the server. The plugin also registers
## the export plugin that puts the server's files in an exported game.

const Exporter := preload("export/exporter.gd")
## The name of the item in the Tools menu, and the title of the report dialog.
const BAKE: String = "Bake tickback Level"

var _bake_button: Button
var _report_dialog: AcceptDialog
var _exporter: Exporter


func _enter_tree() -> void:
	_bake_button = Button.new()
	_bake_button.text = "Bake Level"
	_bake_button.tooltip_text = "Write what collides in this scene, and its markers, to a .level file."
	_bake_button.flat = true
	_bake_button.pressed.connect(_bake_edited_scene)
	add_control_to_container(CONTAINER_SPATIAL_EDITOR_MENU, _bake_button)
	add_tool_menu_item(BAKE, _bake_edited_scene)
	_report_dialog = AcceptDialog.new()
	_report_dialog.title = BAKE
	_report_dialog.dialog_autowrap = true
	_bake_button.add_child(_report_dialog)
	_exporter = Exporter.new()
	add_export_plugin(_exporter)


func _exit_tree() -> void:
	remove_export_plugin(_exporter)
	remove_tool_menu_item(BAKE)
	remove_control_from_container(CONTAINER_SPATIAL_EDITOR_MENU, _bake_button)
	_bake_button.queue_free()


# Bakes the scene that is open in the editor, and shows the report in a dialog.
func _bake_edited_scene() -> void:
	var scene: Node = EditorInterface.get_edited_scene_root()
	if scene and scene.scene_file_path:
		var baker: TickbackBaker = TickbackBaker.new()
		await baker.bake(scene)
		_report_dialog.dialog_text = baker.describe()
		print(_report_dialog.dialog_text)
	else:
		_report_dialog.dialog_text = "Open the level's scene and save it first: the file goes beside it."
	_report_dialog.popup_centered(Vector2i(Vector2(640, 0) * EditorInterface.get_editor_scale()))
