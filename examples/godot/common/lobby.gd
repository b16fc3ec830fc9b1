extends Control
## The menu: play alone, host or join, and make the link worse. Escape opens it during a match.

## The server has been started for this player alone, and the connection is on its way to it.
signal practice_started

@export var connection: TickbackConnection
@export var server: TickbackServer
@export var title: String
@export_multiline var help: String
## Where a host listens.
@export var public_address: String = "[::]:7777"

## The server's address and its fingerprint, in one piece of text for a friend to paste.
var invitation: String = ""


func _ready() -> void:
	%Title.text = title
	%Help.text = help
	connection.joined.connect(_on_joined)
	connection.closed.connect(_on_closed)
	connection.download_progressed.connect(_on_download_progressed)
	_set_link()
	_open()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel") and %Inside.visible:
		get_viewport().set_input_as_handled()
		if visible:
			hide()
		else:
			_open()


func _open() -> void:
	var is_inside: bool = connection.status != TickbackConnection.Status.CLOSED
	%Inside.visible = is_inside
	%Outside.visible = not is_inside
	%Resume.visible = connection.my_id >= 0
	%Copy.visible = not invitation.is_empty()
	show()
	(%Resume if %Resume.visible else %Leave if is_inside else %Play).grab_focus()


func _play() -> void:
	if _start("127.0.0.1:0"):
		practice_started.emit()


func _host() -> void:
	if _start(public_address):
		var is_open: bool = public_address.begins_with("[::]")
		var address: String = "%s:%d" % [_own_address(), server.port] if is_open else server.address
		invitation = "%s#%s" % [address, server.fingerprint]
		_copy()


func _join() -> void:
	var text: String = %Invitation.text.strip_edges()
	if text.count("#") != 1:
		%Message.text = "An invitation is the server's address, a #, and its fingerprint."
		return
	connection.server = text.get_slice("#", 0)
	connection.fingerprint = text.get_slice("#", 1)
	_prepare()
	connection.join()
	_open()


func _start(address: String) -> bool:
	server.listen = address
	_prepare()
	var error: Error = connection.join_hosted(server)
	_open()
	return error == OK


func _prepare() -> void:
	connection.player_name = %PlayerName.text
	%Message.text = "Connecting…"


func _own_address() -> String:
	for address: String in IP.get_local_addresses():
		if "." in address and not address.begins_with("127.") and not address.begins_with("169."):
			return address
	return "127.0.0.1"


func _copy() -> void:
	if DisplayServer.has_feature(DisplayServer.FEATURE_CLIPBOARD):
		DisplayServer.clipboard_set(invitation)
	%Message.text = "Send your friends this. It is on the clipboard.\n" + invitation


func _leave() -> void:
	connection.leave()


func _set_link(_value: float = 0.0) -> void:
	connection.simulated_latency_ms = %Latency.value
	connection.simulated_loss_percent = %Loss.value
	%LatencyText.text = "Added latency: %d ms" % %Latency.value
	%LossText.text = "Packet loss: %d%%" % %Loss.value


func _on_download_progressed(received: int, total: int) -> void:
	%Message.text = "Loading the level: %d%%" % (100.0 * received / maxi(total, received + 1))


func _on_joined() -> void:
	_open()
	if invitation:
		_copy()
	else:
		%Message.text = ""
		hide()


func _on_closed(code: String, reason: String) -> void:
	server.stop()
	invitation = ""
	%Message.text = "" if code == "left" else reason
	_open()
