extends SceneTree
## The base class of the Godot checks, with the helpers that the checks share.
##
## tests/system/test_godot.py runs each check as Godot's main script, in a project that has the
## add-on. A check overrides [code]_run()[/code]. A check passes if it prints "the check is done"
## and logs no unexpected error or warning.

const TIME_LIMIT_S: float = 300.0

## The command-line arguments that follow [code]--[/code].
var arguments: PackedStringArray = OS.get_cmdline_user_args()


func _initialize() -> void:
	Engine.max_fps = 75
	process_frame.connect(func() -> void: expect(now() < TIME_LIMIT_S, "the check to end"))
	await process_frame
	await _run()
	# Godot reports a sound that is still playing at the exit as a leak.
	for sample: Node in get_nodes_in_group("samples"):
		sample.queue_free()
		await wait(0.5)
	print("\nthe check is done")
	quit()


# Runs the check. Every subclass overrides this coroutine.
func _run() -> void:
	await process_frame


## Fails the check unless [param is_true]. A failure prints "expected" and [param description], and
## kills Godot so that no later step runs.
func expect(is_true: bool, description: String) -> void:
	if not is_true:
		printerr("ERROR: expected ", description)
		OS.kill(OS.get_process_id())


## Waits until [param condition] returns true. Fails with [param description] if that takes more
## than [param seconds].
func until(condition: Callable, description: String, seconds: float = 30.0) -> void:
	var deadline: float = now() + seconds
	while not condition.call():
		expect(now() < deadline, description)
		await process_frame


## Waits for [param seconds] of real time, while frames keep running.
func wait(seconds: float) -> void:
	var end: float = now() + seconds
	while now() < end:
		await process_frame


## Returns the seconds since Godot started.
func now() -> float:
	return Time.get_ticks_usec() / 1e6


## Prints a named measurement, which the script that runs the check can read.
func figure(label: String, value: Variant) -> void:
	print("figure %s: %s" % [label, value])


## Returns an array that gains an entry each time [param recorded_signal] is emitted. An entry holds
## the signal's arguments, padded with null to three elements.
func record(recorded_signal: Signal) -> Array[Array]:
	var emissions: Array[Array] = []
	recorded_signal.connect(
		func(a: Variant = null, b: Variant = null, c: Variant = null) -> void:
			emissions.append([a, b, c])
	)
	return emissions


## Waits until [param emissions], an array from [method record], has an entry, and returns the first
## entry.
func until_any(emissions: Array[Array], description: String) -> Array:
	await until(func() -> bool: return not emissions.is_empty(), description)
	return emissions[0]


## Sets [param properties] on [param node], adds [param node] to [param parent], and returns
## [param node].
func add(node: Node, parent: Node = root, properties: Dictionary = {}) -> Node:
	for key: String in properties:
		expect(key in node, "a property " + key)
		node.set(key, properties[key])
	parent.add_child(node, true)
	return node


## Returns the first descendant of [param under] that has this [param script], or null.
func find(script: Script, under: Node = root) -> Node:
	for node: Node in under.find_children("*", "", true, false):
		if node.get_script() == script:
			return node
	return null


## Starts and returns an embedded server with the TOML text [param config].
func host(config: String) -> TickbackServer:
	return add(TickbackServer.new(), root, {"config_text": config, "autostart": true})


## Adds a client with these [param properties], joins [param server], and returns the client once
## the client has a scene.
func play(server: TickbackServer, properties: Dictionary = {}) -> TickbackClient:
	var client: TickbackClient = add(TickbackClient.new(), root, properties)
	client.join_hosted(server)
	await until_playing(client)
	return client


## Waits until [param client] has a scene to draw.
func until_playing(client: TickbackClient) -> void:
	await until(func() -> bool: return client.scene != null, "a scene")


## Turns the controls of [param client] so that the local player looks at [param point].
func aim(client: TickbackClient, point: Vector3) -> void:
	var direction: Vector3 = point - client.scene.me.eye
	client.controls.yaw = atan2(-direction.x, -direction.z)
	client.controls.pitch = asin(direction.normalized().y)


## Adds and returns a node that runs the first example script of the Godot guide. The check's runner
## has saved that script as main.gd.
func open_page() -> Node3D:
	var main: Node3D = Node3D.new()
	main.set_script(load("res://main.gd"))
	return add(main)


## Adds and returns the main scene of the sample project in which the check runs.
func open_sample() -> Node:
	var sample: Node = add(load("res://main.tscn").instantiate())
	sample.add_to_group("samples")
	return sample
