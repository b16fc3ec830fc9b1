extends SceneTree
## The base of the scripts that tests/system/test_godot.py runs. Each has its own _run.

const LONGEST_S: float = 300.0

var arguments: PackedStringArray = OS.get_cmdline_user_args()


func _initialize() -> void:
	Engine.max_fps = 75
	process_frame.connect(func() -> void: expect(now() < LONGEST_S, "the check to end"))
	await process_frame
	await _run()
	# Godot reports a sound that is still playing at the exit as a leak.
	for sample: Node in get_nodes_in_group("samples"):
		sample.queue_free()
		await wait(0.5)
	print("\nthe check is done")
	quit()


func _run() -> void:
	await process_frame


func expect(holds: bool, what: String) -> void:
	if not holds:
		printerr("ERROR: expected ", what)
		OS.kill(OS.get_process_id())


func until(holds: Callable, what: String, seconds: float = 30.0) -> void:
	var deadline: float = now() + seconds
	while not holds.call():
		expect(now() < deadline, what)
		await process_frame


func wait(seconds: float) -> void:
	var end: float = now() + seconds
	while now() < end:
		await process_frame


func now() -> float:
	return Time.get_ticks_usec() / 1e6


func figure(label: String, value: Variant) -> void:
	print("figure %s: %s" % [label, value])


## A list that gets the arguments of each emission, of which there can be up to three.
func record(event: Signal) -> Array[Array]:
	var seen: Array[Array] = []
	event.connect(
		func(a: Variant = null, b: Variant = null, c: Variant = null) -> void:
			seen.append([a, b, c])
	)
	return seen


func until_any(seen: Array[Array], what: String) -> Array:
	await until(func() -> bool: return not seen.is_empty(), what)
	return seen[0]


func add(node: Node, parent: Node = root, properties: Dictionary = {}) -> Node:
	for key: String in properties:
		expect(key in node, "a property " + key)
		node.set(key, properties[key])
	parent.add_child(node, true)
	return node


func find(kind: Script, under: Node = root) -> Node:
	for node: Node in under.find_children("*", "", true, false):
		if node.get_script() == kind:
			return node
	return null


func host(config: String) -> TickbackServer:
	return add(TickbackServer.new(), root, {"config_text": config, "autostart": true})


func play(server: TickbackServer, properties: Dictionary = {}) -> TickbackClient:
	var client: TickbackClient = add(TickbackClient.new(), root, properties)
	client.join_hosted(server)
	await until_playing(client)
	return client


func until_playing(client: TickbackClient) -> void:
	await until(func() -> bool: return client.scene != null, "a scene")


func aim(client: TickbackClient, point: Vector3) -> void:
	var way: Vector3 = point - client.scene.me.eye
	client.controls.yaw = atan2(-way.x, -way.z)
	client.controls.pitch = asin(way.normalized().y)


## The page's own script, on the root of a scene.
func open_page() -> Node3D:
	var main: Node3D = Node3D.new()
	main.set_script(load("res://main.gd"))
	return add(main)


func open_sample() -> Node:
	var sample: Node = add(load("res://main.tscn").instantiate())
	sample.add_to_group("samples")
	return sample
