extends SceneTree
## Bakes scenes into level files (the server's collision geometry and markers) from the command
## line, without the editor.
##
## The script runs a [TickbackBaker] on each scene that the arguments name. Godot exits with status
## 1 if a bake fails, and with status 2 if the arguments are wrong.

const USAGE: String = "usage: godot --headless -s addons/tickback/bake.gd -- SCENE.tscn..."
const _EXIT_OK: int = 0
const _EXIT_FAILED: int = 1
const _EXIT_MISUSED: int = 2


func _initialize() -> void:
	_bake_arguments.call_deferred()


# Bakes every scene on the command line, and quits with the worst exit status.
func _bake_arguments() -> void:
	var status: int = _EXIT_OK
	if OS.get_cmdline_user_args().is_empty():
		printerr(USAGE)
		status = _EXIT_MISUSED
	for path: String in OS.get_cmdline_user_args():
		var packed: PackedScene = load(path) as PackedScene if ResourceLoader.exists(path) else null
		if packed:
			status = maxi(status, await _bake_scene(packed.instantiate()))
		else:
			printerr("%s is not a scene in this project\n%s" % [path, USAGE])
			status = _EXIT_MISUSED
	quit(status)


# Bakes `scene`, prints the report, frees `scene`, and returns an exit status.
func _bake_scene(scene: Node) -> int:
	# Only tool scripts may run, as in the editor. A game's own script might start a match.
	for node: Node in [scene] + scene.find_children("*", "", true, false):
		var script: Script = node.get_script()
		if script and not script.is_tool():
			node.set_script(null)
	scene.process_mode = Node.PROCESS_MODE_DISABLED
	root.add_child(scene)
	var baker: TickbackBaker = TickbackBaker.new()
	var error: Error = await baker.bake(scene)
	scene.free()
	if error:
		printerr(baker.describe())
		return _EXIT_FAILED
	print(baker.describe())
	return _EXIT_OK
