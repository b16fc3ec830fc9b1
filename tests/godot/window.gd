extends "check.gd"
## The base class of the checks that have a window.
##
## These checks use xdotool, so key and mouse events come from the X server as a real player's
## events do. The first argument is the folder for screenshots.


## Runs xdotool with the arguments in [param command], and waits for Godot to receive the events.
func send(command: String) -> void:
	expect(OS.execute("xdotool", command.split(" ")) == 0, "xdotool " + command)
	await wait(0.15)
	await process_frame


## Gives the keyboard focus to Godot's window.
func focus() -> void:
	await wait(0.5)
	await send(
		"windowfocus %d" % DisplayServer.window_get_native_handle(DisplayServer.WINDOW_HANDLE)
	)


## Moves the mouse to the centre of [param control] and clicks.
func click(control: Control) -> void:
	var centre: Vector2 = root.get_final_transform() * control.get_global_rect().get_center()
	await send("mousemove %d %d" % [centre.x + root.position.x, centre.y + root.position.y])
	await send("click 1")


## Saves the window as a PNG named [param file]. Fails if the image has so few colours that it looks
## blank.
func screenshot(file: String) -> void:
	await RenderingServer.frame_post_draw
	var image: Image = root.get_texture().get_image()
	var colours: Dictionary = {}
	for y: int in range(0, image.get_height(), 4):
		for x: int in range(0, image.get_width(), 4):
			colours[image.get_pixel(x, y)] = true
	expect(colours.size() > 40, "a picture in " + file)
	expect(image.save_png(arguments[0].path_join(file + ".png")) == OK, "a saved screenshot")
