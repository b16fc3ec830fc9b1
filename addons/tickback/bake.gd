extends SceneTree
## Bakes levels with no editor. It exits with 1 if one fails, and with 2 if it is misused.

const USAGE: String = "usage: godot --headless -s addons/tickback/bake.gd -- SCENE.tscn..."


func _initialize() -> void:
	_run.call_deferred()


func _run() -> void:
	var status: int = 0
	if OS.get_cmdline_user_args().is_empty():
		printerr(USAGE)
		status = 2
	for path: String in OS.get_cmdline_user_args():
		var packed: PackedScene = load(path) as PackedScene if ResourceLoader.exists(path) else null
		if packed:
			status = maxi(status, await _bake(packed.instantiate()))
		else:
			printerr("%s is not a scene in this project\n%s" % [path, USAGE])
			status = 2
	quit(status)


func _bake(scene: Node) -> int:
	# Only tool scripts run, as in the editor. A game's own might start a match.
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
		return 1
	print(baker.describe())
	return 0
