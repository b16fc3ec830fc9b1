extends "check.gd"
## Plays one side of the fighter sample at 120 ms of latency and 3% loss, with the computer at the
## controls.
##
## The check's runner starts two of these processes, and compares the digests of their confirmed
## states. The arguments are an invitation, the number of frames to play, and the frame at which to
## plant a desync (0 for no desync).

## The source of a game that corrupts its own state at the frame that replaces [code]%s[/code].
const FAULTY_GAME: String = """
extends "res://fight.gd"
func _rollback_advance(inputs: PackedInt64Array, step: TickbackRollbackStep) -> void:
	super(inputs, step)
	if state["round"] == 1 and state["phase"] == Phase.FIGHT and state["time"] + PAUSE_FRAMES == %s:
		state["fighters"][0]["health"] -= 1
"""


func _run() -> void:
	var main: Node = open_sample()
	var rollback: TickbackRollback = main.get_node("Rollback")
	if int(arguments[2]):
		var script: GDScript = GDScript.new()
		script.source_code = FAULTY_GAME % arguments[2]
		script.reload()
		rollback.game.set_script(script)
	main.get_node("Computer").rollback = rollback
	var states: Array[Array] = record(rollback.confirmed)
	var desyncs: Array[Array] = record(rollback.desynced)
	var lobby: Node = main.get_node("%Lobby")
	lobby.get_node("%Latency").value = 120
	lobby.get_node("%Loss").value = 3
	lobby.get_node("%Invitation").text = arguments[0]
	lobby.get_node("%Join").pressed.emit()
	var frames: int = int(arguments[1])
	await until(func() -> bool: return states.size() >= frames, "every frame", 120)
	expect(states[frames - 1][0] - states[0][0] == frames - 1, "each frame once")
	var link: TickbackLink = rollback.get_link()
	expect(link.round_trip_ms > 110 and link.lost_packets > 0, "a bad link")
	figure("digest", var_to_str(states.slice(0, frames)).sha256_text())
	figure("hits", states[frames - 1][1]["hits"])
	figure("rollbacks", rollback.get_stats().rollbacks)
	figure("stats", rollback.get_stats())
	# Give the server time to compare the hashes of the last frames.
	await wait(1)
	figure("desync", desyncs[0][0] if desyncs else -1)
