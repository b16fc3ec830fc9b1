extends "window.gd"
## Checks the first example script of the Godot guide with real mouse and key events.
##
## A click must capture the mouse without firing, a second click must fire, and Escape must release
## the mouse.


func _run() -> void:
	var client: TickbackClient = open_page().client
	var rig: TickbackRig = find(TickbackRig)
	var verdicts: Array[Array] = record(client.verdict_received)
	await focus()
	await until_playing(client)
	await send("mousemove 300 200 click 1")
	expect(
		Input.mouse_mode == Input.MOUSE_MODE_CAPTURED and not verdicts, "a click to take the mouse"
	)
	rig.aim_at(Vector3.UP)
	await send("mousedown 1")
	await until_any(verdicts, "a shot")
	await send("mouseup 1")
	await screenshot("page")
	await send("key Escape")
	await until(
		func() -> bool: return Input.mouse_mode == Input.MOUSE_MODE_VISIBLE, "the mouse back"
	)
