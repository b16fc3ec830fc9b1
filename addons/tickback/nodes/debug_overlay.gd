@icon("../icon.svg")
class_name TickbackDebugOverlay
extends Node3D
## Shows every hitbox, the link's figures, and the last shot with the server's verdict on it.
##
## The last shot's ray stays, with the hitboxes as they were at the click: green if the server
## agreed with the screen, and red if not. The action [code]tickback_debug[/code], which is F3
## unless the Input Map has it, shows and hides it all.

const _ACTIONS := preload("default_actions.gd")
const _DRAWN := preload("drawn.gd")
const _WIRES := preload("wires.gd")
const _KEPT_MS: int = 3000
const _MISS_LENGTH: float = 100.0

## Leave it empty if the tree has one client.
@export var client: TickbackClient

var _label: Label = Label.new()
var _live: _WIRES = _WIRES.new()
var _frozen: _WIRES = _WIRES.new()
var _shot: TickbackShot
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
	for child: Node in [layer, _live, _frozen]:
		add_child(child, false, INTERNAL_MODE_BACK)


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_ACTIONS.add_missing()
		_DRAWN.follow(self)
	if what == NOTIFICATION_ENTER_TREE or what == NOTIFICATION_VISIBILITY_CHANGED:
		_label.visible = is_visible_in_tree()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"tickback_debug"):
		visible = not visible


## What it has written on the screen.
func get_text() -> String:
	return _label.text


func _tickback_draw() -> void:
	if not client.fired.is_connected(_on_fired):
		client.fired.connect(_on_fired)
		client.verdict_received.connect(_on_verdict)
	if is_visible_in_tree():
		_live.draw([] if client.killcam_frame else client.get_hitboxes())
		_frozen.visible = Time.get_ticks_msec() - _shot_at_ms < _KEPT_MS
		_label.text = "%s\n%s" % [_link_text(), _verdict_text]


func _link_text() -> String:
	var link: TickbackLink = client.get_link()
	if not link:
		return String(TickbackConnection.Status.keys()[client.status]).to_lower()
	var loss: float = 100.0 * link.lost_packets / maxi(link.sent_packets, 1)
	var figures: Array = [link.round_trip_ms, loss, client.get_corrections()]
	return "%d ms round trip, %.1f%% lost, %d corrections" % figures


# Automatic fire outruns its verdicts, so a shot is kept until it has had one.
func _on_fired(shot: TickbackShot) -> void:
	var is_waiting: bool = _shot and Time.get_ticks_msec() - _shot_at_ms < _KEPT_MS
	if is_waiting or not is_visible_in_tree():
		return
	_shot = shot
	_shot_at_ms = Time.get_ticks_msec()
	var lines: PackedVector3Array = []
	for direction: Vector3 in shot.directions:
		var far: Vector3 = shot.origin + direction * _MISS_LENGTH
		var hit: TickbackHit = client.cast(shot.origin, far)
		lines.append_array([shot.origin, hit.point if hit else far])
	_frozen.draw(client.get_hitboxes(), lines)
	_frozen.set_colour(Color.YELLOW)


func _on_verdict(verdict: TickbackVerdict) -> void:
	if not _shot or verdict.shot != _shot.id:
		return
	var seen: PackedStringArray = []
	for hit: TickbackHit in _shot.hits:
		if hit.target == TickbackHit.Target.PLAYER or hit.target == TickbackHit.Target.ENTITY:
			var is_player: bool = hit.target == TickbackHit.Target.PLAYER
			seen.append(_name_of(hit.target_id if is_player else -1, hit.target_id))
	var judged: String = _name_of(verdict.player, verdict.entity)
	var agrees: bool = judged in seen if judged else seen.size() < _shot.directions.size()
	var parts: Array = [verdict.outcome, judged, verdict.void_reason]
	_verdict_text = "shot %d: the server says %s" % [verdict.shot, " ".join(parts).strip_edges()]
	_verdict_text += ", %d damage, rewound %d ms" % [verdict.damage, verdict.rewind_ms]
	if verdict.clamp:
		_verdict_text += ", view clamped (%s)" % verdict.clamp
	if verdict.outcome != "void" and verdict.cause in ["ray", "swing"]:
		_verdict_text += "\nthe screen had %s" % (", ".join(seen) if seen else "nobody")
		_frozen.set_colour(Color.GREEN if agrees else Color.RED)
	_shot = null


func _name_of(player: int, entity: int) -> String:
	if player >= 0:
		return "player %d" % player
	return "entity %d" % entity if entity >= 0 else ""
