extends "check.gd"
## Checks that the capture the flag sample plays a whole match and starts the next match.
##
## The player also changes class, sees a killcam and the final scores, and changes team.

## Config lines that shorten the match and spawn the teams face to face, so that the player soon
## dies.
const SHORT_MATCH_CONFIG: String = """time_limit_s = 20
team_spawns = [[[-7, 0, -8], [-7, 0, -9]], [[1, 0, -8], [2, 0, -9]]]"""


func _run() -> void:
	var main: Node = open_sample()
	var client: TickbackClient = main.get_node("Client")
	var server: TickbackServer = main.get_node("Server")
	var config: String = FileAccess.get_file_as_string(server.config_file)
	server.config_file = ""
	server.config_text = config.replace("time_limit_s = 1200", SHORT_MATCH_CONFIG).replace(
		"intermission_s = 10", "intermission_s = 2"
	)
	var starts: Array[Array] = record(client.match_started)
	var ends: Array[Array] = record(client.match_ended)
	main.get_node("%Lobby").get_node("%Play").pressed.emit()
	await until_playing(client)
	_press_key(KEY_B)
	await until(func() -> bool: return client.scene.me.player_class == 1, "the other class")
	await until(func() -> bool: return client.killcam_frame != null, "a killcam", 60)
	await process_frame
	expect("KILLCAM" in main.get_node("%Hud").get_node("%Hint").text, "the HUD to say so")
	await until_any(ends, "the match to end")
	await until(main.get_node("%Hud").get_node("%Scoreboard").is_visible, "the final scores")
	await until(func() -> bool: return starts.size() >= 2, "the next match")
	var team: int = client.get_player(client.my_id).team
	_press_key(KEY_M)
	await until(
		func() -> bool: return client.get_player(client.my_id).team != team, "the other team"
	)


func _press_key(code: Key) -> void:
	var event: InputEventKey = InputEventKey.new()
	event.keycode = code
	event.pressed = true
	root.push_input(event)
