extends "check.gd"
## The capture the flag sample, from its exported pack.


func _run() -> void:
	expect(FileAccess.file_exists("res://project.binary"), "a pack")
	var main: Node = open_sample()
	main.get_node("%Lobby").get_node("%Play").pressed.emit()
	var client: TickbackClient = main.get_node("Client")
	await until_playing(client)
	expect(client.mode == "ctf" and client.rules.movers.size() == 4, "the sample's level")
