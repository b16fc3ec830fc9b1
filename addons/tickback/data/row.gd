class_name TickbackRow
extends TickbackData
## One player's row of the scoreboard.
##
## The rows are listed in [member TickbackScoreboard.rows].

## The player whom the row describes.
var player: TickbackPlayer
## The player's score in the current match.
var score: int
## The player's kills in the current match.
var kills: int
## The player's deaths in the current match.
var deaths: int
## The game mode's own statistics for the player, keyed by name, such as [code]captures[/code].
var stats: Dictionary
## The player's round-trip time (ping) in milliseconds, as measured by the server, or -1 if unknown.
var round_trip_ms: int


# Turns the native library's nested dictionaries into typed data objects.
func _convert_field(key: String, value: Variant) -> Variant:
	match key:
		"player":
			return TickbackPlayer.new(value)
	return value
