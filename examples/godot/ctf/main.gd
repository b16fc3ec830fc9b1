extends Node3D
## Capture the flag. The rules are in ctf.toml, and the level is level/foundry.tscn.

@onready var _client: TickbackClient = $Client
@onready var _rig: TickbackRig = $Rig


func _ready() -> void:
	_give_input()


func _process(delta: float) -> void:
	$Tour.rotate_y(delta * 0.06)


func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo() or not _client.scene or not _rig.reads_input:
		return
	if event.keycode == KEY_B:
		var classes: Array[Dictionary] = _client.rules.classes
		var chosen: int = _client.controls.next_class
		chosen = ((_client.scene.me.player_class if chosen < 0 else chosen) + 1) % classes.size()
		_client.controls.next_class = chosen
		%Hud.notify("In your next life you are a %s." % classes[chosen]["name"])
	elif event.keycode == KEY_M:
		_client.ask_for_team(1 - _client.get_player(_client.my_id).team)


func _give_input() -> void:
	if not is_node_ready():
		return
	%Hud.visible = not %Lobby.visible
	_rig.reads_input = %Hud.visible and not %Hud.is_typing()
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if %Lobby.visible else Input.MOUSE_MODE_CAPTURED


func _on_spawned() -> void:
	_rig.make_current()
	_rig.aim_at(Vector3(_rig.position.x * 0.6, _rig.position.y, _rig.position.z * 0.5))


func _on_player_died(harm: TickbackHarm) -> void:
	if harm.victim == _client.my_id:
		_client.ask_for_killcam()


func _on_closed(_code: String, _reason: String) -> void:
	$Tour/Camera.make_current()
