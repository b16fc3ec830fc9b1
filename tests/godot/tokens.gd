extends "check.gd"
## A token lets a player in once, on its team, and a dropped player gets its slot back without one.


func _run() -> void:
	var target: Dictionary = {"server": arguments[0], "fingerprint": arguments[1], "autojoin": true}
	var stranger: TickbackClient = add(TickbackClient.new(), root, target)
	expect(
		(await until_any(record(stranger.closed), "a refusal"))[0].begins_with("token"),
		"a token to be asked for"
	)
	target["token"] = arguments[2]
	var client: TickbackClient = add(TickbackClient.new(), root, target)
	var joins: Array[Array] = record(client.joined)
	await until_playing(client)
	var id: int = client.my_id
	expect(client.get_player(id).team == 1, "the token's team")
	var thief: TickbackClient = add(TickbackClient.new(), root, target)
	expect((await until_any(record(thief.closed), "a refusal"))[0] == "token_used", "token_used")
	client.simulated_loss_percent = 100
	await until(
		func() -> bool: return client.status == TickbackConnection.Status.RECONNECTING, "a drop"
	)
	client.simulated_loss_percent = 0
	await until(
		func() -> bool: return client.status == TickbackConnection.Status.JOINED, "a return"
	)
	await until_playing(client)
	var place: Vector3 = client.scene.me.position
	client.controls.walk = -place.normalized()
	await until(
		func() -> bool: return client.scene and client.scene.me.position.distance_to(place) > 1,
		"movement"
	)
	expect(client.my_id == id and joins.size() == 1, "the same slot, and one `joined`")
