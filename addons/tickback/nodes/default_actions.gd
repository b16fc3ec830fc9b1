extends RefCounted
## The default keyboard, mouse and gamepad bindings of the add-on's input actions.
##
## [TickbackRig] and [TickbackDebugOverlay] call [method add_missing] when they enter the tree. An
## action's full name is [code]tickback_[/code] followed by the short name in the tables below. An
## action of the same name in the project's Input Map replaces the default.

## The physical keys for each action.
const KEYS: Dictionary = {
	"forward": [KEY_W, KEY_UP],
	"back": [KEY_S, KEY_DOWN],
	"left": [KEY_A, KEY_LEFT],
	"right": [KEY_D, KEY_RIGHT],
	"jump": [KEY_SPACE],
	"crouch": [KEY_C, KEY_CTRL],
	"sprint": [KEY_SHIFT],
	"dash": [KEY_Q],
	"reload": [KEY_R],
	"debug": [KEY_F3],
	"weapon_1": [KEY_1],
	"weapon_2": [KEY_2],
	"weapon_3": [KEY_3],
	"weapon_4": [KEY_4],
	"weapon_5": [KEY_5],
	"weapon_6": [KEY_6],
	"weapon_7": [KEY_7],
	"weapon_8": [KEY_8],
}
## The mouse button for each action.
const MOUSE_BUTTONS: Dictionary = {
	"fire": MOUSE_BUTTON_LEFT,
	"sights": MOUSE_BUTTON_RIGHT,
	"next_weapon": MOUSE_BUTTON_WHEEL_DOWN,
	"previous_weapon": MOUSE_BUTTON_WHEEL_UP,
}
## The gamepad button for each action.
const PAD_BUTTONS: Dictionary = {
	"jump": JOY_BUTTON_A,
	"crouch": JOY_BUTTON_B,
	"reload": JOY_BUTTON_X,
	"dash": JOY_BUTTON_Y,
	"sprint": JOY_BUTTON_LEFT_STICK,
	"next_weapon": JOY_BUTTON_RIGHT_SHOULDER,
	"previous_weapon": JOY_BUTTON_LEFT_SHOULDER,
}
## The gamepad axis for each action, and the direction along that axis.
const PAD_AXES: Dictionary = {
	"forward": [JOY_AXIS_LEFT_Y, -1],
	"back": [JOY_AXIS_LEFT_Y, 1],
	"left": [JOY_AXIS_LEFT_X, -1],
	"right": [JOY_AXIS_LEFT_X, 1],
	"look_up": [JOY_AXIS_RIGHT_Y, -1],
	"look_down": [JOY_AXIS_RIGHT_Y, 1],
	"look_left": [JOY_AXIS_RIGHT_X, -1],
	"look_right": [JOY_AXIS_RIGHT_X, 1],
	"fire": [JOY_AXIS_TRIGGER_RIGHT, 1],
	"sights": [JOY_AXIS_TRIGGER_LEFT, 1],
}
## The fraction of a stick's or a trigger's travel that is ignored.
const DEAD_ZONE: float = 0.2
const _ALL_DEVICES: int = -1


## Adds to the [InputMap] each default action that the project has not defined.
static func add_missing() -> void:
	for short_name: String in KEYS.keys() + MOUSE_BUTTONS.keys() + PAD_AXES.keys():
		var action: String = "tickback_" + short_name
		if not InputMap.has_action(action):
			InputMap.add_action(action, DEAD_ZONE)
			for event: InputEvent in _make_events(short_name):
				event.device = _ALL_DEVICES
				InputMap.action_add_event(action, event)


# Returns the default input events of the action with this `short_name`.
static func _make_events(short_name: String) -> Array[InputEvent]:
	var events: Array[InputEvent] = []
	for code: Key in KEYS.get(short_name, []):
		var key: InputEventKey = InputEventKey.new()
		key.physical_keycode = code
		events.append(key)
	if short_name in MOUSE_BUTTONS:
		var click: InputEventMouseButton = InputEventMouseButton.new()
		click.button_index = MOUSE_BUTTONS[short_name]
		events.append(click)
	if short_name in PAD_BUTTONS:
		var button: InputEventJoypadButton = InputEventJoypadButton.new()
		button.button_index = PAD_BUTTONS[short_name]
		events.append(button)
	if short_name in PAD_AXES:
		var motion: InputEventJoypadMotion = InputEventJoypadMotion.new()
		motion.axis = PAD_AXES[short_name][0]
		motion.axis_value = PAD_AXES[short_name][1]
		events.append(motion)
	return events
