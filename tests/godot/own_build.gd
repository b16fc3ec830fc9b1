extends "check.gd"
## Checks a custom build of the native library, which has a grappling hook and two custom
## objectives.
##
## The client must predict the hook's movement. The siege's stun beam and the emotes exercise custom
## messages.

const CONFIG: String = """
room.emotes = {}
room.grapple = { hook_range = 60 }
room.siege = { monsters = 1, monster_speed = 0, health = 100000 }
"""
const BEAM_TAG: int = 64
const EMOTE_TAG: int = 64
## The element of a monster's state that counts the ticks for which the monster is stunned.
const STUN_TICKS_INDEX: int = 1


func _run() -> void:
	var server: TickbackServer = host(CONFIG)
	var client: TickbackClient = await play(
		server, {"room": "grapple", "simulated_latency_ms": 300}
	)
	expect(client.rules.predicts_movement, "prediction")
	await wait(2)
	var start: Vector3 = client.scene.me.position
	var corrections: int = client.get_corrections()
	var tick: float = client.scene.tick
	aim(client, start * 0.4)
	client.controls.buttons = 1
	await until(func() -> bool: return client.scene.me.shown[0] == 1, "the rope")
	figure("ticks until the rope is out", client.scene.tick - tick)
	expect(client.scene.tick - tick < 15, "the rope before a round trip")
	await until(func() -> bool: return client.scene.me.position.distance_to(start) > 2, "a pull")
	await wait(1)
	expect(client.get_corrections() == corrections, "the server to agree with every predicted tick")
	await _check_aimed_message(await play(server, {"room": "siege"}))
	await _check_emote(
		await play(server, {"room": "emotes"}), await play(server, {"room": "emotes"})
	)


# Checks that an emote from `actor` reaches `watcher` with the right bytes.
func _check_emote(watcher: TickbackClient, actor: TickbackClient) -> void:
	var messages: Array[Array] = record(watcher.message_received)
	expect(actor.send(EMOTE_TAG, [200]) == OK, "the emote to go")
	var message: Array = await until_any(messages, "the emote")
	expect(
		message[0] == EMOTE_TAG and message[1] == PackedByteArray([actor.my_id, 200]), "its bytes"
	)


# Walks until a monster is in clear view, and sends the aimed beam until the monster is stunned.
func _check_aimed_message(client: TickbackClient) -> void:
	var is_monster: Callable = func(entity: TickbackEntity) -> bool:
		return client.rules.entity_kinds[entity.kind] == "monster"
	await until(func() -> bool: return client.scene.entities.any(is_monster), "a monster")
	var monster: TickbackEntity = client.scene.entities.filter(is_monster)[0]
	expect(not client.rules.is_cover(monster.kind), "a monster not to be cover")
	var hitboxes: Array = client.rules.entity_kind_details[monster.kind]["hitboxes"]
	expect(hitboxes.size() == 2 and hitboxes[0]["part"] == "body", "the monster's hitboxes")
	expect(hitboxes[0]["transform"].origin.is_equal_approx(Vector3.UP * 0.7), "the body's centre")
	var spawner: TickbackSpawner = add(TickbackSpawner.new(), root, {"client": client})
	await until(func() -> bool: return spawner.get_entity_node(monster.id) != null, "its node")
	var chest: Vector3 = monster.transform.origin + Vector3.UP * 0.7
	while monster.state[STUN_TICKS_INDEX] == 0:
		aim(client, chest)
		var hit: TickbackHit = client.cast(client.scene.me.eye, chest)
		var is_clear: bool = hit and hit.target == TickbackHit.Target.ENTITY and hit.distance < 25
		var direction: Vector3 = client.scene.me.eye.direction_to(chest)
		client.controls.walk = (
			Vector3.ZERO if is_clear else direction.rotated(Vector3.UP, randf_range(-1, 2))
		)
		if is_clear:
			expect(client.send_aimed(BEAM_TAG) == OK, "the message to go")
		await wait(0.4)
		monster = client.scene.entities.filter(is_monster)[0]
