@icon("../icon.svg")
class_name TickbackConnection
extends Node
## The base class of [TickbackClient] (for a shooter) and [TickbackRollback] (for a rollback game).
## The class handles joining a room, the player list and chat.
##
## The connection updates once per frame, after every other node's [method Node._process], and keeps
## updating while the tree is paused. The node leaves the room when it exits the tree, so make the
## node an autoload to stay in a room across scene changes. After a dropped connection, the node
## reconnects to the same player slot automatically.

## Emitted when the room admits this client. The signal is emitted once for each [method join], and
## not after a reconnection.
signal joined
## Emitted when the connection has ended or could not be made. [param code] is [code]left[/code]
## after [method leave], [code]settings[/code] if a property is invalid, [code]dropped[/code] if the
## server cannot be found, does not answer or has the wrong certificate, or another of the
## protocol's close codes, such as [code]room_full[/code]. [param reason] is text to show to the
## player.
signal closed(code: String, reason: String)
## Emitted when [member status] changes.
signal status_changed(status: Status)
## Emitted while the level downloads. [param received] and [param total] are in bytes, and
## [param total] is 0 until the size is known.
signal download_progressed(received: int, total: int)
## Emitted after each frame's update, once that frame's other signals have been emitted. Draw the
## game in response to this signal.
signal updated
## Emitted when a player joins the room. A client that joins or reconnects gets this signal for
## every player in the room, including the local player.
signal player_joined(player: TickbackPlayer)
## Emitted when the player [param id] has left for good. [param code] is a close code, as in
## [signal closed].
signal player_left(id: int, code: String)
## Emitted when the player [param id] loses the connection. The room keeps the player's slot for a
## while.
signal player_dropped(id: int)
## Emitted when the player [param id] reconnects after [signal player_dropped].
signal player_returned(id: int)
## Emitted when [param player] has moved to another team.
signal player_changed_team(player: TickbackPlayer)
## Emitted when a match starts, and on joining a match that is in progress.
signal match_started(match_id: String)
## Emitted just before [signal match_ended], unless the match is a draw. Either [param team] is the
## winning team or [param player] is the winner's id, and the other argument is -1.
signal match_won(team: int, player: int)
## Emitted when a match ends. [param reason] is a short code that says why. [param scores] maps each
## player's id to that player's score.
signal match_ended(reason: String, scores: Dictionary)
## Emitted when a chat message arrives, including a message from this client.
signal chat_received(chat: TickbackChat)
## Emitted when a message given to [method say] was not delivered. [param reason] is text to show to
## the player.
signal chat_refused(reason: String)

## The stages of a connection.
enum Status {
	## The client is not in a room.
	CLOSED,
	## The client is waiting to be admitted, and gives up after 10 s with no answer.
	CONNECTING,
	## The client is in the room.
	JOINED,
	## The client is in the room, and the room is changing its map.
	LOADING,
	## The connection has dropped, and the client is trying to return to its player slot.
	RECONNECTING,
}

const _NATIVE := preload("../native.gd")
# The process priority that makes this node update after the game's own nodes.
const _LATE_PROCESS_PRIORITY: int = 1000
# The properties that the native library reads, by name, when joining.
const _JOIN_PROPERTIES: PackedStringArray = [
	"server",
	"room",
	"player_name",
	"spectator",
	"token",
	"build",
	"fingerprint",
	"authority",
	"insecure"
]

## The server's host and UDP port, as [code]HOST:PORT[/code].
@export var server: String = "127.0.0.1:7777"
## The room to join, as named in the server's config. For example, [code]arena[/code] joins any room
## of that kind that has space, and [code]arena/abc[/code] joins the room of that kind named abc.
@export var room: String = "arena"
## The name that other players see.
@export var player_name: String = "player"
## Whether to join as a spectator, who watches and takes no player slot.
@export var spectator: bool = false
## The game's build id, for a server that admits only one build.
@export var build: String = ""
## Whether to call [method join] as soon as the node is ready.
@export var autojoin: bool = false

@export_group("Trust")
## The fingerprint of the server's certificate, which the server prints as [code]cert-sha256[/code]
## when starting.
@export var fingerprint: String = ""
## The certificate, in PEM format, of the authority that signed the server's certificate. The
## authority is used only if [member fingerprint] is empty.
@export_multiline var authority: String = ""
## Whether to trust any server when [member fingerprint] and [member authority] are both empty. Use
## this only for tests, because anyone on the network path could read [member token].
@export var insecure: bool = false

@export_group("Simulated Link", "simulated_")
## Artificial latency that is added to the round trip. The three simulated link properties can be
## changed during a match. In a release build, such a change works only if one of the three was
## above 0 when the client joined.
@export_range(0, 1000, 1, "suffix:ms") var simulated_latency_ms: float = 0.0
## The amount by which the simulated round trip varies, both up and down.
@export_range(0, 200, 1, "suffix:ms") var simulated_jitter_ms: float = 0.0
## The percentage of packets to drop in each direction.
@export_range(0, 100, 0.1, "suffix:%") var simulated_loss_percent: float = 0.0

## A join token from a matchmaker. The token's room, team and role override this node's properties.
var token: String = ""
## The current stage of the connection. Read only.
var status: Status = Status.CLOSED
## The local player's id, or -1 when the client is not in a room. Read only.
var my_id: int = -1
## The room's full name, such as [code]arena/abc[/code], which another player can use as
## [member room] to join the same room. Read only.
var room_name: String = ""
## The room's game mode, such as [code]ctf[/code]. Read only.
var mode: String = ""
## The name of the current map, in a room with a map rotation. Read only.
var map: String = ""

# The native library's connection object, or null if the library is not loaded.
var _connection: RefCounted = _NATIVE.create("Connection")


# Godot sends a notification to every script in an inheritance chain. Using notifications instead of
# _ready() and _process() means that a game's subclass does not have to call super().
func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			if process_priority == 0:
				process_priority = _LATE_PROCESS_PRIORITY
			if process_mode == PROCESS_MODE_INHERIT:
				process_mode = PROCESS_MODE_ALWAYS
			set_process_internal(true)
		NOTIFICATION_READY:
			if autojoin:
				join.call_deferred()
		NOTIFICATION_INTERNAL_PROCESS:
			if status != Status.CLOSED:
				_update()
		NOTIFICATION_EXIT_TREE:
			_close()


## Starts to join [member room] at [member server], and returns without waiting. Any current room is
## left first. Either [signal joined] or [signal closed] follows, even if this method returns an
## error. Returns [constant ERR_INVALID_PARAMETER] if a property is invalid or the native library is
## missing.
func join() -> Error:
	_close()
	var problem: String = _open() if _connection else _NATIVE.MISSING
	if problem:
		_report_closed.call_deferred("settings", problem)
		return ERR_INVALID_PARAMETER
	_set_status(Status.CONNECTING)
	return OK


## Joins [param host], a server in this process, after starting [param host] if necessary. This
## method overwrites [member server] and [member fingerprint], and otherwise behaves as
## [method join] does.
func join_hosted(host: TickbackServer) -> Error:
	var error: Error = OK if host.is_running() else host.start()
	if error:
		_close()
		_report_closed.call_deferred("settings", host.last_error)
		return error
	server = host.address
	fingerprint = host.fingerprint
	return join()


## Leaves the room, or cancels a join, and emits [signal closed]. This method does not block.
func leave() -> void:
	if status != Status.CLOSED:
		_close()
		_report_closed("left", "you left the room")


## Sends [param text] as a chat message to everyone, or only to the local player's team if
## [param to_team] is true. The room's config needs [code]chat = true[/code]. A failure emits
## [signal chat_refused].
func say(text: String, to_team: bool = false) -> void:
	var problem: String = _connection.say(text, to_team) if _connection else _NATIVE.MISSING
	if problem:
		chat_refused.emit(problem)


## Returns every player who has a slot in the room, including the local player.
func get_players() -> Array[TickbackPlayer]:
	var players: Array[TickbackPlayer] = []
	for record: Dictionary in _connection.players() if _connection else []:
		players.append(TickbackPlayer.new(record))
	return players


## Returns the player with this [param id], or null if the room has no such player.
func get_player(id: int) -> TickbackPlayer:
	for player: TickbackPlayer in get_players():
		if player.id == id:
			return player
	return null


## Returns the connection's round-trip time, packet loss and traffic so far, or null if there is no
## connection.
func get_link() -> TickbackLink:
	var record: Variant = _connection.link_stats() if _connection else null
	return TickbackLink.new(record) if record else null


# Starts the native client with this node's properties. Returns an error message, or an empty string
# on success.
func _open() -> String:
	var has_simulated_link: bool = (
		simulated_latency_ms + simulated_jitter_ms + simulated_loss_percent > 0
	)
	var settings: Dictionary = {"simulates": has_simulated_link or OS.is_debug_build()}
	for key: String in _JOIN_PROPERTIES:
		settings[key] = get(key)
	_apply_simulated_link()
	return _open_native_client(settings)


# Passes the simulated latency, jitter and loss to the native library.
func _apply_simulated_link() -> void:
	_connection.simulate(simulated_latency_ms, simulated_jitter_ms, simulated_loss_percent / 100)


# Advances the native client by one frame, and emits the signals for everything that has happened.
func _update() -> void:
	_apply_simulated_link()
	_before_update()
	var new_status: Status = _connection.update()
	# `goodbye` holds the close code and the reason, or is null while the connection is open.
	var goodbye: Variant = _connection.goodbye()
	if goodbye:
		# The final events, such as the end of the match, arrive together with the close.
		_after_update()
		# A handler of those events may already have left the room, or joined another room.
		if _connection.goodbye():
			_close()
			_report_closed(goodbye["code"], goodbye["reason"])
		return
	var is_first_join: bool = my_id < 0 and new_status == Status.JOINED
	if new_status == Status.JOINED and status != new_status:
		_read_room()
	_set_status(new_status)
	# A handler of status_changed may have changed the status again.
	if is_first_join and status == new_status:
		joined.emit()
	var download: Variant = _connection.download()
	if download:
		download_progressed.emit(download["received"], download["total"])
	_after_update()
	if status != Status.CLOSED:
		updated.emit()


# Copies the room's details from the server's welcome message. This runs after each join,
# reconnection and change of map.
func _read_room() -> void:
	var welcome: Dictionary = _connection.welcome()
	my_id = welcome["id"]
	room_name = welcome["room"]
	mode = welcome["mode"]
	map = welcome["map"]


func _set_status(new_status: Status) -> void:
	if status != new_status:
		status = new_status
		status_changed.emit(new_status)


# Closes the connection and resets the state, without emitting a signal.
func _close() -> void:
	if _connection:
		_connection.close()
	status = Status.CLOSED
	my_id = -1


# Emits `status_changed` and `closed`. Logs a failure as an error if nothing handles `closed`.
func _report_closed(code: String, reason: String) -> void:
	if code != "left" and closed.get_connections().is_empty():
		push_error("%s is closed (%s): %s" % [name, code, reason])
	status_changed.emit(status)
	closed.emit(code, reason)


# Emits the signal for `event`, a dictionary from the native library. A subclass overrides this
# method to handle its own types of event.
func _emit_event(event: Dictionary) -> void:
	match event["type"]:
		"joined":
			player_joined.emit(TickbackPlayer.new(event["player"]))
		"team_changed":
			player_changed_team.emit(TickbackPlayer.new(event["player"]))
		"left":
			player_left.emit(event["id"], event["code"])
		"dropped":
			player_dropped.emit(event["id"])
		"returned":
			player_returned.emit(event["id"])
		"match_started":
			match_started.emit(event["id"])
		"won":
			match_won.emit(event["team"], event["player"])
		"match_ended":
			match_ended.emit(event["reason"], event["scores"])
		"chat":
			chat_received.emit(TickbackChat.new(event["chat"]))
		"chat_refused":
			chat_refused.emit(event["reason"])


# Emits a signal for each event that `source`, a subclass's native object, has queued. Events are
# fetched one at a time, so the events stop if a signal handler leaves the room.
func _emit_pending_events(source: RefCounted) -> void:
	var event: Variant = source.next_event()
	while event:
		_emit_event(event)
		event = source.next_event()


# Opens the subclass's kind of native client with the given join settings. Returns an error message,
# or an empty string on success. Every subclass overrides this method.
func _open_native_client(_settings: Dictionary) -> String:
	return "use a TickbackClient for a shooter, or a TickbackRollback for a relay room"


# Lets a subclass pass its input to the native client before each update.
func _before_update() -> void:
	pass


# Lets a subclass read the results and emit its signals after each update.
func _after_update() -> void:
	pass
