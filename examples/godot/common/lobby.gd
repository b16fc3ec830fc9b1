extends Control
## The main menu that both samples share.
##
## The player can practise alone, host a game or join a friend's game, and can add simulated latency
## and packet loss. Escape opens the menu during a match. The buttons and sliders in lobby.tscn are
## connected to the methods below.

## Emitted when a private server has started for this player, and the connection has begun to join.
signal practice_started

## The client that the menu connects and disconnects.
@export var connection: TickbackConnection
## The embedded server, which the menu starts inside the game's process for practice and for
## hosting.
@export var server: TickbackServer
## The game's name, which is shown at the top of the menu.
@export var title: String
## A description of the game's controls.
@export_multiline var help: String
## The address on which a hosted server listens.
@export var public_address: String = "[::]:7777"

## The text that a friend pastes to join, in the form [code]ADDRESS#FINGERPRINT[/code]. The text is
## empty unless this player is hosting.
var invitation: String = ""


func _ready() -> void:
	%Title.text = title
	%Help.text = help
	connection.joined.connect(_on_joined)
	connection.closed.connect(_on_closed)
	connection.download_progressed.connect(_on_download_progressed)
	_set_link()
	_show_menu()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel") and %Inside.visible:
		get_viewport().set_input_as_handled()
		if visible:
			hide()
		else:
			_show_menu()


# Shows the menu, with either the buttons for starting a game or the buttons for a game in progress.
func _show_menu() -> void:
	var is_in_room: bool = connection.status != TickbackConnection.Status.CLOSED
	%Inside.visible = is_in_room
	%Outside.visible = not is_in_room
	%Resume.visible = connection.my_id >= 0
	%Copy.visible = not invitation.is_empty()
	show()
	if %Resume.visible:
		%Resume.grab_focus()
	elif is_in_room:
		%Leave.grab_focus()
	else:
		%Play.grab_focus()


# Starts a practice game on a server that only this machine can reach.
func _play() -> void:
	if _host_and_join("127.0.0.1:0"):
		practice_started.emit()


# Starts a server that other machines can reach, joins the server, and copies the invitation.
func _host() -> void:
	if _host_and_join(public_address):
		var address: String = server.address
		if public_address.begins_with("[::]"):
			address = "%s:%d" % [_find_local_ip(), server.port]
		invitation = "%s#%s" % [address, server.fingerprint]
		_copy()


# Joins the server that the pasted invitation names.
func _join() -> void:
	var text: String = %Invitation.text.strip_edges()
	if text.count("#") != 1:
		%Message.text = "An invitation is the server's address, a #, and its fingerprint."
		return
	connection.server = text.get_slice("#", 0)
	connection.fingerprint = text.get_slice("#", 1)
	_prepare_to_join()
	connection.join()
	_show_menu()


# Starts the embedded server on `address` and begins to join. Returns whether both steps succeeded.
func _host_and_join(address: String) -> bool:
	server.listen = address
	_prepare_to_join()
	var error: Error = connection.join_hosted(server)
	_show_menu()
	return error == OK


# Gives the connection the player's name, and shows that a connection is being made.
func _prepare_to_join() -> void:
	connection.player_name = %PlayerName.text
	%Message.text = "Connecting…"


# Returns this machine's first IPv4 address that is neither loopback nor link-local, or the loopback
# address if there is no other.
func _find_local_ip() -> String:
	for address: String in IP.get_local_addresses():
		if "." in address and not address.begins_with("127.") and not address.begins_with("169."):
			return address
	return "127.0.0.1"


# Shows the invitation, and copies the invitation to the clipboard.
func _copy() -> void:
	if DisplayServer.has_feature(DisplayServer.FEATURE_CLIPBOARD):
		DisplayServer.clipboard_set(invitation)
	%Message.text = "Send your friends this. It is on the clipboard.\n" + invitation


func _leave() -> void:
	connection.leave()


# Applies the sliders' simulated latency and packet loss to the connection.
func _set_link(_value: float = 0.0) -> void:
	connection.simulated_latency_ms = %Latency.value
	connection.simulated_loss_percent = %Loss.value
	%LatencyText.text = "Added latency: %d ms" % %Latency.value
	%LossText.text = "Packet loss: %d%%" % %Loss.value


func _on_download_progressed(received: int, total: int) -> void:
	%Message.text = "Loading the level: %d%%" % (100.0 * received / maxi(total, received + 1))


# Hides the menu, except for a host, who still needs to see the invitation.
func _on_joined() -> void:
	_show_menu()
	if invitation:
		_copy()
	else:
		%Message.text = ""
		hide()


# Stops the embedded server and returns to the menu, showing `reason` unless the player chose to
# leave.
func _on_closed(code: String, reason: String) -> void:
	server.stop()
	invitation = ""
	%Message.text = "" if code == "left" else reason
	_show_menu()
