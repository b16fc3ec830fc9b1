extends "window.gd"
## Checks that the capture the flag sample can be played with real key and mouse events.
##
## The check starts at the menu, plays, opens the scoreboard and leaves, and takes screenshots on
## the way.

var _client: TickbackClient
var _rig: TickbackRig
var _hud: Control


func _run() -> void:
	var main: Node = open_sample()
	var lobby: Control = main.get_node("%Lobby")
	_client = main.get_node("Client")
	_rig = main.get_node("Rig")
	_hud = main.get_node("%Hud")
	await focus()
	await screenshot("ctf-menu")
	await click(lobby.get_node("%Play"))
	await until_playing(_client)
	await _check_controls()
	await _walk_out_and_fire()
	await send("keydown Tab")
	await until(_hud.get_node("%Scoreboard").is_visible, "the scoreboard")
	await screenshot("ctf-scoreboard")
	await send("keyup Tab key Escape")
	await until(lobby.is_visible, "the menu")
	await click(lobby.get_node("%Leave"))
	await until(lobby.get_node("%Play").is_visible_in_tree, "the first menu")
	expect(not main.get_node("Server").is_running(), "the server to stop")


# Checks that turning, jumping, switching weapon, throwing a grenade and chatting all work.
func _check_controls() -> void:
	var yaw: float = _rig.yaw
	await until(func() -> bool: return _client.get_players().size() == 10, "nine bots")
	await send("mousemove_relative 30 0 mousemove_relative 30 0")
	await until(
		func() -> bool: return angle_difference(yaw, _rig.yaw) < -0.03, "a turn to the right"
	)
	await send("keydown space")
	await until(func() -> bool: return _client.scene.me.position.y > 0.3, "a jump")
	await send("keyup space key 2")
	await until(
		func() -> bool: return _client.scene.me.weapon == _rig.get_weapons()[1], "a grenade in hand"
	)
	await send("click 1")
	await until(func() -> bool: return _client.scene.me.reserve < 3, "a throw")
	var chat: Array[Array] = record(_client.chat_received)
	await send("key 1 key t")
	await until(_hud.is_typing, "the chat line")
	await send("type --delay 40 onwards")
	expect(_client.controls.walk == Vector3.ZERO, "typing to move nobody")
	await send("key Return")
	expect((await until_any(chat, "chat"))[0].text == "onwards", "what was typed")


# Walks out of the base, waits for a kill in the feed, and checks automatic fire. The keys and the
# trigger are real events, but the script does the steering.
func _walk_out_and_fire() -> void:
	var x_sign: float = signf(_rig.position.x)
	var z_sign: float = signf(_rig.position.z)
	await send("keydown w")
	for waypoint: Vector2 in [
		Vector2(29, 13.2), Vector2(23, 13.2), Vector2(22.5, 8), Vector2(19, 7.5)
	]:
		var point: Vector3 = Vector3(waypoint.x * x_sign, 0, waypoint.y * z_sign)
		var deadline: float = now() + 4
		while (_rig.position - point).slide(Vector3.UP).length() > 1 and now() < deadline:
			_rig.aim_at(point + Vector3.UP * _rig.position.y)
			await process_frame
	await send("keyup w")
	_rig.aim_at(Vector3(0, 2.5, 0))
	var feed: Node = _hud.get_node("%Kills")
	await until(func() -> bool: return feed.get_child_count() > 0, "a kill in the feed", 90)
	await until(func() -> bool: return _client.scene.me.health > 0, "life")
	var shots: Array[Array] = record(_client.fired)
	await send("mousedown 1")
	await until(func() -> bool: return shots.size() >= 3, "automatic fire")
	await screenshot("ctf-playing")
	await send("mouseup 1")
