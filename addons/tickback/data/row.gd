class_name TickbackRow
extends TickbackData
## One player's line of a [TickbackScoreboard].

## Who it is.
var player: TickbackPlayer
## In this match.
var score: int
## In this match.
var kills: int
## In this match.
var deaths: int
## The game's own figures by name, such as [code]captures[/code].
var stats: Dictionary
## As the server measures it.
var round_trip_ms: int


func _convert(key: String, value: Variant) -> Variant:
	match key:
		"player":
			return TickbackPlayer.new(value)
	return value
