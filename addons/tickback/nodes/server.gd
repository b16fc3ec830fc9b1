@icon("../icon.svg")
class_name TickbackServer
extends Node
## Runs the tickback server on a thread of this process, for practice, tests or player-hosted games.
##
## This is the same server as the dedicated one. Pass the node to
## [method TickbackConnection.join_hosted] to play on the server. The server stops when the node
## exits the tree. The server's warnings appear in Godot's output.

## Emitted when a match ends. [param result] is the record that a dedicated server writes to its
## results file.
signal match_finished(result: Dictionary)
## Emitted when the server has stopped by itself, for example after [method drain]. A call to
## [method stop] does not emit this signal.
signal stopped

const _NATIVE := preload("../native.gd")
const _SERVER_FILES := preload("../server_files.gd")
const _NOT_EXPORTED: String = (
	"%s is not in the exported game. Turn the tickback plugin on, and check the export preset's "
	+ "filters. A config whose path is put together at run time must be in the include filter."
)

## The config file, in the format that [code]tickback serve[/code] reads. Paths inside the config
## are relative to the file's folder.
@export_file("*.toml") var config_file: String = ""
## The config to use if [member config_file] is empty. Paths inside the text are relative to
## [code]res://[/code].
@export_multiline var config_text: String = "[room.arena]\nfill_with_bots = 4\n"
## The UDP address to listen on. The default picks a free port that only this machine can reach, and
## [code][::]:7777[/code] lets other machines in. Unless this property is empty, the address
## replaces the config's [code]server.listen[/code], with a warning.
@export var listen: String = "127.0.0.1:0"
## Whether to call [method start] as soon as the node is ready.
@export var autostart: bool = false

## The address at which a client on this machine can reach the server. Read only.
var address: String = ""
## The UDP port on which the server listens. Read only.
var port: int = 0
## The fingerprint of the server's certificate, which a client needs as its
## [member TickbackConnection.fingerprint]. Read only.
var fingerprint: String = ""
## The reason why the last [method start] failed, or an empty string after a success. Read only.
var last_error: String = ""

# The native library's server object while the server runs, and otherwise null.
var _host: RefCounted


# Polls the server in each frame, even while the tree is paused. Also handles `autostart`, and stops
# the server when the node exits the tree.
func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			if process_mode == PROCESS_MODE_INHERIT:
				process_mode = PROCESS_MODE_ALWAYS
			set_process_internal(true)
		NOTIFICATION_READY:
			if autostart and not is_running():
				start()
		NOTIFICATION_INTERNAL_PROCESS:
			if _host:
				_poll(_host)
		NOTIFICATION_EXIT_TREE:
			stop()


## Loads the config and its levels, starts the server, and blocks until clients can join. A running
## server is stopped first. On failure, returns [constant ERR_CANT_CREATE] and sets
## [member last_error].
func start() -> Error:
	stop()
	# The first stop() emits match_finished, whose handler may have started the server again.
	stop()
	var host: RefCounted = _NATIVE.create("Host")
	last_error = _load_config(host) if host else _NATIVE.MISSING
	if not last_error:
		last_error = host.start(listen)
	if last_error:
		push_error("%s cannot start: %s" % [name, last_error])
		return ERR_CANT_CREATE
	_host = host
	var details: Dictionary = host.describe()
	address = details["address"]
	port = details["port"]
	fingerprint = details["fingerprint"]
	return OK


## Ends every match at once, disconnects the clients, and stops the server. This method blocks for a
## tick or two, and emits [signal match_finished] for each match before returning.
func stop() -> void:
	if not _host:
		return
	var results: Array = _host.stop()
	_host = null
	for result: Dictionary in results:
		match_finished.emit(result)


## Shuts down gracefully. The server refuses new players, gives running matches up to
## [param seconds] to end, and then emits [signal stopped].
func drain(seconds: float) -> void:
	if _host:
		_host.drain(seconds)


## Returns the hashes that a browser client needs as its [code]certificateHashes[/code], if the
## config has a [code][lb]web][/code] table. The hashes change every few days.
func get_web_fingerprints() -> PackedStringArray:
	return _host.web_fingerprints() if _host else PackedStringArray()


## Returns whether the server has started and has not yet stopped.
func is_running() -> bool:
	return _host != null


# Loads `config_file`, or else `config_text`, into `host`. Returns an error message, or an empty
# string on success.
func _load_config(host: RefCounted) -> String:
	if config_file:
		if _SERVER_FILES.is_missing_from_pack(config_file):
			return _NOT_EXPORTED % config_file
		return host.load_config(_SERVER_FILES.real_path(config_file))
	return host.parse_config(_SERVER_FILES.real_path("res://"), config_text)


# Forwards the warnings and match results of `host`, and notices when `host` has stopped. `host` is
# an argument because a signal handler may replace `_host` during the call.
func _poll(host: RefCounted) -> void:
	# Read this first, so that no result can arrive between the last poll and the stop.
	var has_stopped: bool = host.has_stopped()
	for line: String in host.take_log():
		# Skip the warning about open access on loopback, which only this machine can reach.
		if not (line.ends_with("is open to all") and listen.begins_with("127.")):
			push_warning("TickbackServer: " + line.trim_prefix("WARN "))
	var result: Variant = host.next_result()
	while result:
		match_finished.emit(result)
		result = host.next_result()
	if has_stopped and _host == host:
		stop()
		stopped.emit()
