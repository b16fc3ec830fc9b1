extends RefCounted
## What the two teams look like.

const NAMES: PackedStringArray = ["Red", "Blue"]
const COLOURS: PackedColorArray = [Color("f0644b"), Color("4fa3f7")]


static func colour_of(player: TickbackPlayer) -> Color:
	return COLOURS[player.team] if player and player.team >= 0 else Color.WHITE
