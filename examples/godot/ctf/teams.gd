extends RefCounted
## The names and colours of the two teams, indexed by team number.
##
## The HUD and the models of the capture the flag sample share these values.

const NAMES: PackedStringArray = ["Red", "Blue"]
const COLOURS: PackedColorArray = [Color("f0644b"), Color("4fa3f7")]


## Returns the colour of [param player]'s team, or white if [param player] is null or has no team.
static func colour_of(player: TickbackPlayer) -> Color:
	return COLOURS[player.team] if player and player.team >= 0 else Color.WHITE
