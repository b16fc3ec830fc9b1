extends "check.gd"
## Checks a rollback game's tools in GDScript: local players, input delay, effects, predictions, the
## report of a desync, and the playback of the match's recording.

const CONFIG: String = """
record.dir = "%s"
[room.tally]
mode = "relay"
max_players = 3
max_local_players = 2
rematch = false
game = { frames = 300 }
"""
const DESYNC_FRAME: int = 200


## A game that adds up each seat's inputs, and emits an effect for each input of 7.
class Tally:
	extends Node

	var state: Dictionary = {}
	var is_faulty: bool = false
	var resimulations: int = 0
	var predictions: int = 0

	func _rollback_start(_match_seed: int, _players: int) -> void:
		state = {"frame": 0, "sums": [0, 0, 0], "sevens": 0, "fault": 0}

	func _rollback_advance(inputs: PackedInt64Array, step: TickbackRollbackStep) -> void:
		state["frame"] = step.frame
		resimulations += int(step.is_resimulation)
		for seat: int in inputs.size():
			state["sums"][seat] += maxi(inputs[seat], 0)
			if inputs[seat] == 7:
				state["sevens"] += 1
				step.emit_effect("seven", seat)
		if is_faulty and step.frame == DESYNC_FRAME:
			state["fault"] = 1

	func _rollback_predict(_seat: int, last: int) -> int:
		predictions += 1
		return last

	func _rollback_save() -> Variant:
		return state

	func _rollback_load(saved: Variant) -> void:
		state = saved

	func _rollback_scores() -> PackedInt32Array:
		return [1, 2, 3] if state["frame"] >= 300 else []


func _run() -> void:
	var folder: String = ProjectSettings.globalize_path("res://recordings")
	var server: TickbackServer = host(CONFIG % folder)
	var results: Array[Array] = record(server.match_finished)
	var couch: TickbackRollback = await _join(server, {"local_players": 2, "input_delay": 1})
	var remote: TickbackRollback = await _join(server, {"input_delay": TickbackRollback.AUTO_DELAY})
	remote.game.is_faulty = true
	var states: Array[Array] = record(couch.confirmed)
	var played: Array[Array] = record(couch.effect_played)
	var cancelled: Array[Array] = record(couch.effect_cancelled)
	var explained: Array[Array] = record(couch.desync_explained)
	couch.input = 1
	couch.set_local_input(1, 2)
	await until(func() -> bool: return states.size() > 60, "the match to run")
	remote.input = 7
	await wait(0.5)
	remote.input = 0
	var result: Dictionary = (await until_any(results, "a result"))[0]

	var last: Dictionary = states[299][1]
	expect(couch.seats == PackedInt32Array([0, 1]) and remote.seat == 2, "a seat for each player")
	expect(last["sums"][1] == 2 * last["sums"][0] and last["sums"][0] > 250, "both local inputs")
	expect(couch.get_stats().input_delay == 1 and remote.get_stats().input_delay == 4, "two delays")
	expect(couch.game.resimulations > 0 and couch.game.predictions > 1, "rollbacks and predictions")
	expect(cancelled and played.size() - cancelled.size() == last["sevens"], "each effect once")
	var desync: TickbackDesync = explained[0][0]
	var difference: String = 'state["fault"] is 0 for player 0, and 1 for player 2'
	expect(desync.frame == DESYNC_FRAME and desync.difference == difference, desync.difference)
	_check_playback(folder.path_join(result["recording"]), states)


# Adds a client with its own game and these `properties`, and returns it once it has joined.
func _join(server: TickbackServer, properties: Dictionary) -> TickbackRollback:
	properties.merge({"room": "tally", "game": add(Tally.new()), "simulated_latency_ms": 120})
	var client: TickbackRollback = add(TickbackRollback.new(), root, properties)
	# The room closes after its one match, and a client logs an error if nothing handles that.
	record(client.closed)
	client.join_hosted(server)
	await client.joined
	return client


# Checks that the recording at `path` plays back to the `live_states` that were confirmed.
func _check_playback(path: String, live_states: Array[Array]) -> void:
	var playback: TickbackPlayback = TickbackPlayback.new()
	var game: Tally = add(Tally.new())
	expect("nothing.mcap" in playback.open("res://nothing.mcap", game), "a missing file's name")
	expect("not a tickback recording" in playback.open("res://project.godot", game), "a refusal")
	expect(playback.open(path, game).is_empty(), "the recording to open")
	expect(playback.is_complete and playback.settings == {"frames": 300}, "the whole match")
	var explained: Array[Array] = record(playback.desync_explained)
	for frame: int in [300, 150]:
		playback.seek(frame)
		expect(game.state == live_states[frame - 1][1], "the live state of frame %d" % frame)
	expect(playback.desync_frame == DESYNC_FRAME and explained.size() == 1, "the recorded desync")
	expect('state["fault"]' in explained[0][0].difference, "the recorded difference")
