extends "window.gd"
## Checks that the fighter sample can be played with real key and mouse events.
##
## The check fights the computer from the menu. The check then hosts a game, and a second copy of
## the sample joins by invitation.


func _run() -> void:
	var main: Node = open_sample()
	var lobby: Control = main.get_node("%Lobby")
	var rollback: TickbackRollback = main.get_node("Rollback")
	var fight: Node = rollback.game
	await focus()
	await screenshot("fighter-menu")
	await click(lobby.get_node("%Latency"))
	await click(lobby.get_node("%Play"))
	await until(func() -> bool: return fight.state.get("phase") == fight.Phase.FIGHT, "the fight")
	expect(rollback.get_link().round_trip_ms > 100, "the slider's latency")
	var get_my_fighter: Callable = func() -> Dictionary:
		return fight.state["fighters"][rollback.seat]
	await send("keydown w")
	await until(func() -> bool: return get_my_fighter.call()["y"] > 0, "a jump")
	var forward_key: String = "a" if rollback.seat else "d"
	await send("keyup w keydown " + forward_key)
	while fight.state["fighters"][1 - rollback.seat]["health"] == 100:
		await send("key k")
	await screenshot("fighter-playing")
	await send("keyup %s key Escape" % forward_key)
	await click(lobby.get_node("%Leave"))
	lobby.public_address = "127.0.0.1:0"
	await click(lobby.get_node("%Host"))
	await until(lobby.get_node("%Resume").is_visible_in_tree, "a hosted room")
	await screenshot("fighter-hosting")
	var guest: Node = open_sample().get_node("%Lobby")
	guest.get_node("%Invitation").text = " %s\n" % lobby.invitation
	guest.get_node("%Join").pressed.emit()
	await until(
		func() -> bool: return guest.connection.get_stats().frames > 10, "the guest to play"
	)
