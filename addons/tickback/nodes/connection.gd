@icon("../icon.svg")
class_name TickbackConnection
extends Node
## What [TickbackClient] and [TickbackRollback] share: joining a room, its players and its chat.
##
## It updates once a frame, after every other node's [method Node._process], and also while the
## tree is paused. It leaves the room when it leaves the tree, so make it an autoload to stay in a
## room across scenes. After a dropped connection it gets back into its slot by itself.

## The room has let this client in. It comes once for each [method join].
signal joined
## It is over. [param code] is [code]left[/code] after [method leave], [code]settings[/code] if a
## property is wrong, [code]dropped[/code] if the server does not answer, or another of the
## protocol's close codes, such as [code]room_full[/code]. [param reason] is text for the player.
signal closed(code: String, reason: String)
## [member status] has changed.
signal status_changed(status: Status)
## More of the level has come. [param total] is 0 until it is known.
signal download_progressed(received: int, total: int)
## This frame's update is done, and its events have been emitted. Draw now.
signal updated
## A client that joins or rejoins gets one for each player, itself included.
signal player_joined(player: TickbackPlayer)
## A player has gone for good.
signal player_left(id: int, code: String)
## A player has lost its connection, and keeps its slot for a while.
signal player_dropped(id: int)
## A player who dropped is back.
signal player_returned(id: int)
## A player is now on another team.
signal player_changed_team(player: TickbackPlayer)
## A match is being played.
signal match_started(match_id: String)
## It comes just before [signal match_ended], unless the match is drawn. One of the two is -1.
signal match_won(team: int, player: int)
## [param scores] has each player's by id.
signal match_ended(reason: String, scores: Dictionary)
## Someone has spoken.
signal chat_received(chat: TickbackChat)
## What this client last said has not been passed on.
signal chat_refused(reason: String)

enum Status {
	CLOSED,  ## In no room.
	CONNECTING,  ## Not let in yet. It gives up after 10 s with no answer.
	JOINED,  ## In the room.
	LOADING,  ## In the room, which is changing its map.
	RECONNECTING,  ## The connection has dropped, and it is trying to get back into its slot.
}

const _NATIVE := preload("../native.gd")
const _LATE: int = 1000
const _SETTINGS: PackedStringArray = [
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

## The host and the UDP port.
@export var server: String = "127.0.0.1:7777"
## A room of the server's config. [code]arena[/code] is any of that kind with space, and
## [code]arena/abc[/code] is the one named abc.
@export var room: String = "arena"
## What others see.
@export var player_name: String = "player"
## Watches, and takes no slot.
@export var spectator: bool = false
## The game's build id, for a server that requires one.
@export var build: String = ""
## Calls [method join] as soon as it is ready.
@export var autojoin: bool = false

@export_group("Trust")
## The [code]cert-sha256[/code] that the server prints as it starts.
@export var fingerprint: String = ""
## In place of that, the certificate authority that signed the server's, as PEM.
@export_multiline var authority: String = ""
## With neither, accepts any server. For tests: anyone on the path can read the token.
@export var insecure: bool = false

@export_group("Simulated Link", "simulated_")
## Added to the round trip. In a debug build, these three can be changed during a match.
@export_range(0, 1000, 1, "suffix:ms") var simulated_latency_ms: float = 0.0
## How far the round trip varies, either way.
@export_range(0, 200, 1, "suffix:ms") var simulated_jitter_ms: float = 0.0
## The packets that are lost, each way.
@export_range(0, 100, 0.1, "suffix:%") var simulated_loss_percent: float = 0.0

## A matchmaker's join token. Its room, team and role are the ones that count.
var token: String = ""
## How the connection stands. Read only.
var status: Status = Status.CLOSED
## The local player's id, or -1 in no room. Read only.
var my_id: int = -1
## The room's full name, which another player can join it by. Read only.
var room_name: String = ""
## The room's mode, such as [code]ctf[/code]. Read only.
var mode: String = ""
## The map's name, in a room with a rotation. Read only.
var map: String = ""

var _connection: RefCounted = _NATIVE.create("Connection")


# Notifications reach every script in a chain, so one that extends this need call no super().
func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			if process_priority == 0:
				process_priority = _LATE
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


## Starts to join [member room] at [member server], and returns at once. Then [signal joined] or
## [signal closed] comes, also if this returns an error. It leaves any room that it is in.
func join() -> Error:
	_close()
	var problem: String = _open() if _connection else _NATIVE.MISSING
	if problem:
		_report_closed.call_deferred("settings", problem)
		return ERR_INVALID_PARAMETER
	_set_status(Status.CONNECTING)
	return OK


## Joins a server in this process, and starts it first if need be. It sets [member server] and
## [member fingerprint].
func join_hosted(host: TickbackServer) -> Error:
	var error: Error = OK if host.is_running() else host.start()
	if error:
		_close()
		_report_closed.call_deferred("settings", host.last_error)
		return error
	server = host.address
	fingerprint = host.fingerprint
	return join()


## Leaves the room, or gives up joining it. It does not block.
func leave() -> void:
	if status != Status.CLOSED:
		_close()
		_report_closed("left", "you left the room")


## Says a line of chat, in a room with [code]chat = true[/code]. See [signal chat_refused].
func say(text: String, to_team: bool = false) -> void:
	var problem: String = _connection.say(text, to_team) if _connection else _NATIVE.MISSING
	if problem:
		chat_refused.emit(problem)


## Everyone who has a slot in the room, the local player included.
func get_players() -> Array[TickbackPlayer]:
	var players: Array[TickbackPlayer] = []
	for record: Dictionary in _connection.players() if _connection else []:
		players.append(TickbackPlayer.new(record))
	return players


## The player with this id, or null.
func get_player(id: int) -> TickbackPlayer:
	for player: TickbackPlayer in get_players():
		if player.id == id:
			return player
	return null


## The round trip, loss and traffic so far, or null with no connection.
func get_link() -> TickbackLink:
	var record: Variant = _connection.link_stats() if _connection else null
	return TickbackLink.new(record) if record else null


func _open() -> String:
	var simulates: bool = simulated_latency_ms + simulated_jitter_ms + simulated_loss_percent > 0
	var settings: Dictionary = {"simulates": simulates or OS.is_debug_build()}
	for key: String in _SETTINGS:
		settings[key] = get(key)
	_simulate()
	return _open_half(settings)


func _simulate() -> void:
	_connection.simulate(simulated_latency_ms, simulated_jitter_ms, simulated_loss_percent / 100)


func _update() -> void:
	_simulate()
	_before_update()
	var next: Status = _connection.update()
	var goodbye: Variant = _connection.goodbye()
	if goodbye:
		# The last events, such as the end of the match, come with the close.
		_after_update()
		if _connection.goodbye():
			_close()
			_report_closed(goodbye["code"], goodbye["reason"])
		return
	var is_new: bool = my_id < 0 and next == Status.JOINED
	if next == Status.JOINED and status != next:
		_read_room()
	_set_status(next)
	if is_new and status == next:
		joined.emit()
	var download: Variant = _connection.download()
	if download:
		download_progressed.emit(download["received"], download["total"])
	_after_update()
	if status != Status.CLOSED:
		updated.emit()


func _read_room() -> void:
	var welcome: Dictionary = _connection.welcome()
	my_id = welcome["id"]
	room_name = welcome["room"]
	mode = welcome["mode"]
	map = welcome["map"]


func _set_status(next: Status) -> void:
	if status != next:
		status = next
		status_changed.emit(next)


func _close() -> void:
	if _connection:
		_connection.close()
	status = Status.CLOSED
	my_id = -1


func _report_closed(code: String, reason: String) -> void:
	if code != "left" and closed.get_connections().is_empty():
		push_error("%s is closed (%s): %s" % [name, code, reason])
	status_changed.emit(status)
	closed.emit(code, reason)


func _emit(event: Dictionary) -> void:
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


# A handler may leave the room, and then there are no more.
func _emit_events(half: RefCounted) -> void:
	var event: Variant = half.next_event()
	while event:
		_emit(event)
		event = half.next_event()


func _open_half(_settings: Dictionary) -> String:
	return "use a TickbackClient for a shooter, or a TickbackRollback for a relay room"


func _before_update() -> void:
	pass


func _after_update() -> void:
	pass
