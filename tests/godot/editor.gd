@tool
extends EditorPlugin
## Checks the add-on inside the real editor, as an editor plugin.
##
## The plugin presses the Bake Level button, opens the built-in help for [TickbackClient], and
## quits. The first argument is the folder for screenshots.


func _enter_tree() -> void:
	while not EditorInterface.get_edited_scene_root():
		await get_tree().process_frame
	await get_tree().create_timer(2).timeout
	for button: Button in get_tree().root.find_children("*", "Button", true, false):
		if button.text == "Bake Level":
			button.pressed.emit()
			await button.get_child(0).about_to_popup
			await _save_screenshot("editor-baked")
			button.get_child(0).hide()
			if (
				button.get_child(0).dialog_text.begins_with("Baked")
				and await _is_client_help_shown()
			):
				print("\nthe check is done")
			break
	get_tree().quit()


# Opens the help page of TickbackClient, and returns whether the class's description appears. The
# editor builds its help in the background, so this method keeps trying for 30 s.
func _is_client_help_shown() -> bool:
	for attempt: int in 30:
		EditorInterface.get_script_editor().goto_help("class_name:TickbackClient")
		await get_tree().create_timer(1).timeout
		for page: RichTextLabel in get_tree().root.find_children("*", "RichTextLabel", true, false):
			if "The client predicts the local player" in page.get_parsed_text():
				await _save_screenshot("editor-help")
				return true
	return false


func _save_screenshot(file: String) -> void:
	await get_tree().create_timer(1).timeout
	var path: String = OS.get_cmdline_user_args()[0].path_join(file + ".png")
	get_viewport().get_texture().get_image().save_png(path)
