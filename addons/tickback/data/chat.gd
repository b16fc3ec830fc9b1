class_name TickbackChat
extends TickbackData
## A line that someone has said. Its speaker gets it too.

enum Audience { EVERYONE, TEAM, SPECTATORS }

## The speaker's id.
var from: int
## The speaker's name.
var name: String
## Another user's text: never show it as BBCode.
var text: String
## Who was sent it.
var audience: Audience
