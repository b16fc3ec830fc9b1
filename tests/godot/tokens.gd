extends "check.gd"
## Checks join tokens and reconnection from GDScript.
##
## A token must admit a player once, to the token's team. After a dropped connection, the player
## must get the same slot back without a new token. The arguments are a server's address, its
## fingerprint and a token.


func _run() -> void:
	var properties: Dictionary = {
		"server": arguments[0], "fingerprint": arguments[1], "autojoin": true
	}
	var tokenless_client: TickbackClient = add(TickbackClient.new(), root, properties)
	expect(
		(await until_any(record(tokenless_client.closed), "a refusal"))[0] == "token_missing",
		"a token to be asked for"
	)
	properties["token"] = arguments[2]
	var client: TickbackClient = add(TickbackClient.new(), root, properties)
	var joins: Array[Array] = record(client.joined)
	await until_playing(client)
	var id: int = client.my_id
	expect(client.get_player(id).team == 1, "the token's team")
	var token_reuser: TickbackClient = add(TickbackClient.new(), root, properties)
	expect(
		(await until_any(record(token_reuser.closed), "a refusal"))[0] == "token_used", "token_used"
	)
	client.simulated_loss_percent = 100
	await until(
		func() -> bool: return client.status == TickbackConnection.Status.RECONNECTING, "a drop"
	)
	client.simulated_loss_percent = 0
	await until(
		func() -> bool: return client.status == TickbackConnection.Status.JOINED, "a return"
	)
	await until_playing(client)
	var start_position: Vector3 = client.scene.me.position
	client.controls.walk = -start_position.normalized()
	await until(
		func() -> bool:
			return client.scene and client.scene.me.position.distance_to(start_position) > 1,
		"movement"
	)
	expect(client.my_id == id and joins.size() == 1, "the same slot, and one `joined`")
