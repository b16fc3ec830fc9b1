extends "check.gd"
## The sync test passes the fighter, and names each of the faults that a game can have.

const GAME: String = """
extends "res://fight.gd"
var unsaved: int = 0
func _rollback_advance(inputs: PackedInt64Array) -> void:
	super(inputs)
	unsaved += 1
	%s
"""
const ONE_BLOW: String = """
[room.fighter]
mode = "relay"
game = { health = 1, rounds_to_win = 1, round_s = 60 }
"""
const FAULTS: Dictionary = {
	"pass": "",
	"state['fighters'][1]['x'] += unsaved % 5": 'state["fighters"][1]["x"]',
	"state['luck'] = randi()": 'state["luck"]',
	"state['began'] = Time.get_ticks_usec()": 'state["began"]',
	"state['owner'] = self": "owner",
}


func _run() -> void:
	for line: String in FAULTS:
		var script: GDScript = GDScript.new()
		script.source_code = GAME % line
		script.reload()
		var problem: String = TickbackSyncTest.new().run(add(script.new()))
		var is_right: bool = FAULTS[line] in problem if FAULTS[line] else problem.is_empty()
		expect(is_right, "another report for `%s` than: %s" % [line, problem])
	expect("_rollback_start" in TickbackSyncTest.new().run(root), "a missing method to be named")
	await _finish_a_match()


# The result that both sides report reaches the host.
func _finish_a_match() -> void:
	var main: Node = open_sample()
	var server: TickbackServer = main.get_node("Server")
	server.config_file = ""
	server.config_text = ONE_BLOW
	var results: Array[Array] = record(server.match_finished)
	var starts: Array[Array] = record(main.get_node("Rollback").started)
	main.get_node("%Lobby").get_node("%Play").pressed.emit()
	var result: Dictionary = (await until_any(results, "a result"))[0]
	var scores: Dictionary = {}
	for player: Dictionary in result["players"]:
		scores[player["name"]] = player["score"]
	expect(scores == {"Player": 0, "Computer": 1}, "the computer to win: %s" % result)
	await until(func() -> bool: return starts.size() == 2, "a rematch")
