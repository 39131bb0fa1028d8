#include "placement.h"

placement placement_fit(const double center[3], double scale) {
    placement result = {0};
    for (int i = 0; i < 3; i++) {
        result.rows[i][i] = scale;
        result.rows[i][3] = -center[i] * scale;
    }
    return result;
}

placement placement_identity(void) {
    return placement_fit((double[3]){0}, 1);
}

placement placement_multiply(const placement *outer, const placement *inner) {
    placement result = {0};
    for (int row = 0; row < 3; row++) {
        result.rows[row][3] = outer->rows[row][3];
        for (int column = 0; column < 4; column++) {
            for (int i = 0; i < 3; i++) {
                result.rows[row][column] += outer->rows[row][i] * inner->rows[i][column];
            }
        }
    }
    return result;
}

static double cofactor(const placement *self, int row, int column) {
    const double *a = self->rows[(row + 1) % 3];
    const double *b = self->rows[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
}

double placement_determinant(const placement *self) {
    double sum = 0;
    for (int column = 0; column < 3; column++) {
        sum += self->rows[0][column] * cofactor(self, 0, column);
    }
    return sum;
}

placement placement_invert(const placement *self) {
    double determinant = placement_determinant(self);
    placement result = {0};
    for (int row = 0; row < 3; row++) {
        for (int i = 0; i < 3; i++) {
            result.rows[row][i] = cofactor(self, i, row) / determinant;
            result.rows[row][3] -= result.rows[row][i] * self->rows[i][3];
        }
    }
    return result;
}

static double dot(const double *row, vec3s vector) {
    return row[0] * vector.x + row[1] * vector.y + row[2] * vector.z;
}

void placement_apply(const placement *self, vec3s position, double result[3]) {
    for (int i = 0; i < 3; i++) {
        result[i] = dot(self->rows[i], position) + self->rows[i][3];
    }
}

vec3s placement_position(const placement *self, vec3s position) {
    double xyz[3];
    placement_apply(self, position, xyz);
    return (vec3s){{(float)xyz[0], (float)xyz[1], (float)xyz[2]}};
}

static vec3s unit(const double xyz[3]) {
    double length = hypot(hypot(xyz[0], xyz[1]), xyz[2]);
    vec3s result = {{0, 0, 0}};
    for (int i = 0; i < 3 && isnormal(length); i++) {
        result.raw[i] = (float)(xyz[i] / length);
    }
    return result;
}

// By the inverse transpose, which is the cofactors over the determinant.
vec3s placement_normal(const placement *self, vec3s normal) {
    double sign = placement_determinant(self) < 0 ? -1 : 1;
    double xyz[3];
    for (int i = 0; i < 3; i++) {
        const double row[] = {cofactor(self, i, 0), cofactor(self, i, 1), cofactor(self, i, 2)};
        xyz[i] = sign * dot(row, normal);
    }
    return unit(xyz);
}

vec4s placement_tangent(const placement *self, vec4s tangent) {
    double xyz[3];
    for (int i = 0; i < 3; i++) {
        xyz[i] = dot(self->rows[i], glms_vec3(tangent));
    }
    vec3s direction = unit(xyz);
    float sign = placement_determinant(self) < 0 ? -tangent.w : tangent.w;
    return glms_vec4(direction, glms_vec3_norm2(direction) > 0 ? sign : 0);
}
