extends Node3D
## The root script of the capture the flag sample.
##
## The script switches between the menu and the game, and handles the keys that change class (B) and
## team (M). The rules are in ctf.toml, and the level is level/foundry.tscn. Signals in main.tscn
## are connected to the methods below.

## The speed at which the camera behind the menu circles the level, in radians per second.
const MENU_CAMERA_TURN_RATE: float = 0.06

@onready var _client: TickbackClient = $Client
@onready var _rig: TickbackRig = $Rig


func _ready() -> void:
	_give_input()


func _process(delta: float) -> void:
	$Tour.rotate_y(delta * MENU_CAMERA_TURN_RATE)


func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo() or not _client.scene or not _rig.reads_input:
		return
	if event.keycode == KEY_B:
		_choose_next_class()
	elif event.keycode == KEY_M:
		var other_team: int = 1 - _client.get_player(_client.my_id).team
		_client.ask_for_team(other_team)


# Cycles the class that the player will have in the next life.
func _choose_next_class() -> void:
	var classes: Array[Dictionary] = _client.rules.classes
	var current: int = _client.controls.next_class
	if current < 0:
		current = _client.scene.me.player_class
	var chosen: int = (current + 1) % classes.size()
	_client.controls.next_class = chosen
	%Hud.notify("In your next life you are a %s." % classes[chosen]["name"])


# Gives the keyboard and the mouse to the menu, the chat box or the rig, whichever is in use.
func _give_input() -> void:
	if not is_node_ready():
		return
	%Hud.visible = not %Lobby.visible
	_rig.reads_input = %Hud.visible and not %Hud.is_typing()
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if %Lobby.visible else Input.MOUSE_MODE_CAPTURED


# Switches to the first-person camera, and turns the player roughly towards the level's centre.
func _on_spawned() -> void:
	_rig.make_current()
	_rig.aim_at(Vector3(_rig.position.x * 0.6, _rig.position.y, _rig.position.z * 0.5))


# Asks for a killcam when the local player dies. main.tscn connects the answer to play_killcam().
func _on_player_died(harm: TickbackHarm) -> void:
	if harm.victim == _client.my_id:
		_client.ask_for_killcam()


# Returns to the camera that circles the level behind the menu.
func _on_closed(_code: String, _reason: String) -> void:
	$Tour/Camera.make_current()
