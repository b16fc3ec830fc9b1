@icon("../icon.svg")
class_name TickbackDebugOverlay
extends Node3D
## A debug overlay that shows every hitbox, the network statistics, and the server's verdict (its
## hit registration result) on the last shot.
##
## The last shot's ray stays on screen for a few seconds, with the hitboxes as they were when the
## shot was fired. The lines are yellow until the verdict arrives, green if the server agreed with
## the screen, and red otherwise. The input action [code]tickback_debug[/code] shows and hides the
## overlay. The action's key is F3, unless the Input Map defines the action.

const _ACTIONS := preload("default_actions.gd")
const _DRAWING := preload("drawing.gd")
const _HITBOX_WIREFRAME := preload("hitbox_wireframe.gd")
const _SHOT_DISPLAY_MS: int = 3000
# The length at which a ray that hits nothing is drawn.
const _MAX_RAY_LENGTH_M: float = 100.0

## The client to inspect. Leave this empty if the tree has only one client.
@export var client: TickbackClient

var _label: Label = Label.new()
# The hitboxes as they are in this frame.
var _live_wireframe: _HITBOX_WIREFRAME = _HITBOX_WIREFRAME.new()
# The last shot's rays, and the hitboxes as they were when that shot was fired.
var _shot_wireframe: _HITBOX_WIREFRAME = _HITBOX_WIREFRAME.new()
# The displayed shot while its verdict is awaited, and otherwise null.
var _pending_shot: TickbackShot
var _shot_at_ms: int
var _verdict_text: String = "no shot yet"


func _init() -> void:
	var layer: CanvasLayer = CanvasLayer.new()
	layer.layer = 100
	layer.add_child(_label)
	_label.position = Vector2(12, 8)
	_label.add_theme_font_size_override("font_size", 14)
	_label.add_theme_constant_override("outline_size", 5)
	_label.add_theme_color_override("font_outline_color", Color.BLACK)
	for child: Node in [layer, _live_wireframe, _shot_wireframe]:
		add_child(child, false, INTERNAL_MODE_BACK)


# Adds the default input actions, and registers with the client for _tickback_draw(). Also keeps the
# label's visibility in step with this node's, because a CanvasLayer does not inherit a Node3D's
# visibility.
func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_ACTIONS.add_missing()
		_DRAWING.follow(self)
	if what == NOTIFICATION_ENTER_TREE or what == NOTIFICATION_VISIBILITY_CHANGED:
		_label.visible = is_visible_in_tree()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"tickback_debug"):
		visible = not visible


## Returns the text that the overlay shows on screen.
func get_text() -> String:
	return _label.text


# Redraws the hitboxes and the text. The client calls this method after each update.
func _tickback_draw() -> void:
	if not client.fired.is_connected(_on_fired):
		client.fired.connect(_on_fired)
		client.verdict_received.connect(_on_verdict)
	if is_visible_in_tree():
		_live_wireframe.draw([] if client.killcam_frame else client.get_hitboxes())
		_shot_wireframe.visible = Time.get_ticks_msec() - _shot_at_ms < _SHOT_DISPLAY_MS
		_label.text = "%s\n%s" % [_describe_link(), _verdict_text]


# Returns a line of network statistics, or the client's status if there is no connection. A
# correction is a misprediction of the local player that the server has had to fix.
func _describe_link() -> String:
	var link: TickbackLink = client.get_link()
	if not link:
		return String(TickbackConnection.Status.keys()[client.status]).to_lower()
	var loss_percent: float = 100.0 * link.lost_packets / maxi(link.sent_packets, 1)
	var values: Array = [link.round_trip_ms, loss_percent, client.get_corrections()]
	return "%d ms round trip, %.1f%% lost, %d corrections" % values


# Draws `shot` and the current hitboxes. Automatic fire is faster than the verdicts, so new shots
# are ignored until the displayed shot has had its verdict or has timed out.
func _on_fired(shot: TickbackShot) -> void:
	var is_waiting: bool = _pending_shot and Time.get_ticks_msec() - _shot_at_ms < _SHOT_DISPLAY_MS
	if is_waiting or not is_visible_in_tree():
		return
	_pending_shot = shot
	_shot_at_ms = Time.get_ticks_msec()
	var lines: PackedVector3Array = []
	for direction: Vector3 in shot.directions:
		var ray_end: Vector3 = shot.origin + direction * _MAX_RAY_LENGTH_M
		var hit: TickbackHit = client.cast(shot.origin, ray_end)
		lines.append_array([shot.origin, hit.point if hit else ray_end])
	_shot_wireframe.draw(client.get_hitboxes(), lines)
	_shot_wireframe.set_colour(Color.YELLOW)


# Shows the first verdict on the displayed shot, and colours the shot by whether the server agreed
# with the screen. A "void" shot was cancelled by a game rule. A clamp means that lag compensation
# refused to rewind to the moment on screen.
func _on_verdict(verdict: TickbackVerdict) -> void:
	if not _pending_shot or verdict.shot != _pending_shot.id:
		return
	var screen_targets: PackedStringArray = _describe_screen_targets(_pending_shot)
	var server_target: String = _describe_target(verdict.player, verdict.entity)
	# A miss agrees with the screen if at least one pellet missed on screen too.
	var is_agreed: bool = screen_targets.size() < _pending_shot.directions.size()
	if server_target:
		is_agreed = server_target in screen_targets
	var parts: Array = [verdict.outcome, server_target, verdict.void_reason]
	_verdict_text = "shot %d: the server says %s" % [verdict.shot, " ".join(parts).strip_edges()]
	_verdict_text += ", %d damage, rewound %d ms" % [verdict.damage, verdict.rewind_ms]
	if verdict.clamp:
		_verdict_text += ", view clamped (%s)" % verdict.clamp
	if verdict.outcome != "void" and verdict.cause in ["ray", "swing"]:
		var screen_text: String = ", ".join(screen_targets) if screen_targets else "nobody"
		_verdict_text += "\nthe screen had %s" % screen_text
		_shot_wireframe.set_colour(Color.GREEN if is_agreed else Color.RED)
	_pending_shot = null


# Returns a label for each player or entity that `shot` hit on screen.
func _describe_screen_targets(shot: TickbackShot) -> PackedStringArray:
	var targets: PackedStringArray = []
	for hit: TickbackHit in shot.hits:
		if hit.target == TickbackHit.Target.PLAYER:
			targets.append(_describe_target(hit.target_id, -1))
		elif hit.target == TickbackHit.Target.ENTITY:
			targets.append(_describe_target(-1, hit.target_id))
	return targets


# Returns a label such as "player 3" or "entity 7", or an empty string if both ids are -1.
func _describe_target(player: int, entity: int) -> String:
	if player >= 0:
		return "player %d" % player
	return "entity %d" % entity if entity >= 0 else ""
