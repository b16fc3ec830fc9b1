extends RefCounted
## Makes sound effects, so that the samples need no audio files.

const RATE: int = 22050


## A tone that slides from one pitch to another and dies away. [param noise] is its share of hiss.
static func sweep(seconds: float, from_hz: float, to_hz: float, noise: float = 0.0) -> AudioStream:
	var count: int = int(seconds * RATE)
	var bytes: PackedByteArray = []
	bytes.resize(count * 2)
	var phase: float = 0.0
	var hiss: float = 0.0
	for sample: int in count:
		var progress: float = float(sample) / count
		var hertz: float = lerpf(from_hz, to_hz, progress)
		phase += TAU * hertz / RATE
		hiss = lerpf(hiss, randf_range(-2, 2), minf(hertz / 1200, 0.6))
		var loudness: float = minf(sample / 40.0, 1.0) * pow(1 - progress, 2)
		bytes.encode_s16(sample * 2, int(lerpf(sin(phase), hiss, noise) * loudness * 9000))
	var stream: AudioStreamWAV = AudioStreamWAV.new()
	stream.format = AudioStreamWAV.FORMAT_16_BITS
	stream.mix_rate = RATE
	stream.data = bytes
	return stream


## Plays a sound that has no place in the world.
static func play(stream: AudioStream, parent: Node) -> void:
	var player: AudioStreamPlayer = AudioStreamPlayer.new()
	player.stream = stream
	player.autoplay = true
	player.finished.connect(player.queue_free)
	parent.add_child(player)
