extends "check.gd"
## Checks that [TickbackSyncTest] passes the fighter sample, and names each planted fault.
##
## The check then plays a short match against the computer, through to the result and the rematch.

## The source of a game that extends the fighter, with [code]%s[/code] in place of one extra line in
## each frame.
const GAME_TEMPLATE: String = """
extends "res://fight.gd"
var unsaved: int = 0
func _rollback_advance(inputs: PackedInt64Array, step: TickbackRollbackStep) -> void:
	super(inputs, step)
	unsaved += 1
	%s
"""
const ONE_HIT_CONFIG: String = """
[room.fighter]
mode = "relay"
game = { health = 1, rounds_to_win = 1, round_s = 60 }
"""
## Maps each planted line to the text that the sync test's report must contain. An empty text means
## that the game must pass.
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
		script.source_code = GAME_TEMPLATE % line
		script.reload()
		var problem: String = TickbackSyncTest.new().run(add(script.new()))
		var is_right: bool = FAULTS[line] in problem if FAULTS[line] else problem.is_empty()
		expect(is_right, "another report for `%s` than: %s" % [line, problem])
	expect("_rollback_start" in TickbackSyncTest.new().run(root), "a missing method to be named")
	await _check_match_result()


# Checks that the result that both clients report reaches the host, and that a rematch starts.
func _check_match_result() -> void:
	var main: Node = open_sample()
	var server: TickbackServer = main.get_node("Server")
	server.config_file = ""
	server.config_text = ONE_HIT_CONFIG
	var results: Array[Array] = record(server.match_finished)
	var starts: Array[Array] = record(main.get_node("Rollback").started)
	main.get_node("%Lobby").get_node("%Play").pressed.emit()
	var result: Dictionary = (await until_any(results, "a result"))[0]
	var scores: Dictionary = {}
	for player: Dictionary in result["players"]:
		scores[player["name"]] = player["score"]
	expect(scores == {"Player": 0, "Computer": 1}, "the computer to win: %s" % result)
	await until(func() -> bool: return starts.size() == 2, "a rematch")
