@icon("../icon.svg")
class_name TickbackServer
extends Node
## The dedicated server, on a thread of this process: for practice, a test or a player who hosts.
##
## Give it to [method TickbackConnection.join_hosted] to play on it. It stops when it leaves the
## tree. Its warnings go to Godot's output.

## A match is over. [param result] is the record that a dedicated server writes to its results.
signal match_finished(result: Dictionary)
## It has stopped by itself, as it does after [method drain].
signal stopped

const _NATIVE := preload("../native.gd")
const _SERVER_FILES := preload("../server_files.gd")
const _NOT_EXPORTED: String = (
	"%s is not in the exported game. Turn the tickback plugin on, and check the export preset's "
	+ "filters. A config whose path is put together at run time must be in the include filter."
)

## A config, such as [code]tickback serve[/code] reads. Its paths start at its own folder.
@export_file("*.toml") var config_file: String = ""
## The config if there is no file. Its paths start at [code]res://[/code].
@export_multiline var config_text: String = "[room.arena]\nfill_with_bots = 4\n"
## The UDP address. The default is a free port that only this machine can reach, and
## [code][::]:7777[/code] lets others in. It replaces the config's
## [code]server.listen[/code], with a warning, unless it is empty.
@export var listen: String = "127.0.0.1:0"
## Calls [method start] as soon as it is ready.
@export var autostart: bool = false

## Where a client on this machine finds it. Read only.
var address: String = ""
## The UDP port that it has. Read only.
var port: int = 0
## What a client needs as its [member TickbackConnection.fingerprint]. Read only.
var fingerprint: String = ""
## Why [method start] last failed. Read only.
var last_error: String = ""

var _host: RefCounted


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


## Loads the config and its levels, and returns once clients can join. It stops any earlier run.
func start() -> Error:
	stop()
	# A handler of match_finished may have started another run meanwhile.
	stop()
	var host: RefCounted = _NATIVE.create("Host")
	last_error = _load_config(host) if host else _NATIVE.MISSING
	if not last_error:
		last_error = host.start(listen)
	if last_error:
		push_error("%s cannot start: %s" % [name, last_error])
		return ERR_CANT_CREATE
	_host = host
	var facts: Dictionary = host.describe()
	address = facts["address"]
	port = facts["port"]
	fingerprint = facts["fingerprint"]
	return OK


## Ends every match at once, and tells the clients. It emits [signal match_finished] for each match
## before it returns, which takes a tick or two.
func stop() -> void:
	if not _host:
		return
	var results: Array = _host.stop()
	_host = null
	for result: Dictionary in results:
		match_finished.emit(result)


## Lets nobody else in, and gives the matches that are running this long to end.
func drain(seconds: float) -> void:
	if _host:
		_host.drain(seconds)


## What a browser needs as its [code]certificateHashes[/code], if the config has a
## [code][lb]web][/code] table. They change every few days.
func get_web_fingerprints() -> PackedStringArray:
	return _host.web_fingerprints() if _host else PackedStringArray()


## Whether it has started, and not stopped.
func is_running() -> bool:
	return _host != null


func _load_config(host: RefCounted) -> String:
	if config_file:
		if _SERVER_FILES.is_missing_from_pack(config_file):
			return _NOT_EXPORTED % config_file
		return host.load_config(_SERVER_FILES.real_path(config_file))
	return host.parse_config(_SERVER_FILES.real_path("res://"), config_text)


func _poll(host: RefCounted) -> void:
	# Asked first, so that no result can come between the last look and the stop.
	var has_stopped: bool = host.has_stopped()
	for line: String in host.take_log():
		# Only this machine can reach one on loopback.
		if not (line.ends_with("is open to all") and listen.begins_with("127.")):
			push_warning("TickbackServer: " + line.trim_prefix("WARN "))
	var result: Variant = host.next_result()
	while result:
		match_finished.emit(result)
		result = host.next_result()
	if has_stopped and _host == host:
		stop()
		stopped.emit()
