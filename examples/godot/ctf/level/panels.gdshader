// Plates of 2 m, each a slightly different shade, laid out by their place in the world.
shader_type spatial;

uniform vec3 floor_colour : source_color;
uniform vec3 wall_colour : source_color;
uniform float plate = 2.0;

varying vec3 place;
varying vec3 facing;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	facing = abs(mat3(MODEL_MATRIX) * NORMAL);
}

void fragment() {
	vec2 at = (facing.y > 0.7 ? place.xz : facing.x > 0.7 ? place.zy : place.xy) / plate;
	vec2 seam = abs(fract(at - 0.5) - 0.5) / (fwidth(at) + 0.008);
	float shade = fract(sin(dot(floor(at), vec2(17.1, 41.7))) * 913.7);
	vec3 colour = facing.y > 0.7 ? floor_colour : wall_colour;
	ALBEDO = colour * mix(0.93, 1.0, shade) * mix(0.78, 1.0, min(min(seam.x, seam.y), 1.0));
	ROUGHNESS = 0.9;
}
