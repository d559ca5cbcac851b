/* Runs the steps of a replay on one group of traces, and sums each output word while it is in the
   cache. native.py builds it for the host, and defines the operations' names and MOST_TRACES. */

typedef __UINT32_TYPE__ word;
typedef __SIZE_TYPE__ size;
typedef word lanes __attribute__((vector_size(32)));
typedef struct { word op, left, right, out; } step;
typedef struct { word address, first, count; } table;

enum { LANES = 8, VECTORS = 16, PIECE = LANES * VECTORS, LOW_BITS = 0x01010101 };
_Static_assert(MOST_TRACES % PIECE == 0 && MOST_TRACES / PIECE * LANES < 256, "a byte overflows");
_Static_assert(MOST_TRACES < 1 << 12, "a sum of fourth powers overflows");

/* A full adder on each bit. It adds a and b to *digit, and sets *carry. */
#define ADD_BITS(carry, digit, a, b) do { \
        lanes first = (a), second = (b), half = first ^ second; \
        *(carry) = (first & second) | (half & *(digit)); \
        *(digit) ^= half; \
    } while (0)

/* Counts in four binary digits, and their overflow in bytes: those of sixteens[k] count the bits
   k, k + 8, k + 16 and k + 24. */
static void count_bits(const lanes *words, size pieces, word *ones)
{
    lanes digits[4] = {0}, sixteens[8] = {0};
    for (; pieces; pieces--) {
        lanes twos[2], fours[2], eights[2], overflow;
        for (int i = 0; i < 2; i++) {
            for (int j = 0; j < 2; j++, words += 4) {
                ADD_BITS(&twos[0], &digits[0], words[0], words[1]);
                ADD_BITS(&twos[1], &digits[0], words[2], words[3]);
                ADD_BITS(&fours[j], &digits[1], twos[0], twos[1]);
            }
            ADD_BITS(&eights[i], &digits[2], fours[0], fours[1]);
        }
        ADD_BITS(&overflow, &digits[3], eights[0], eights[1]);
        for (int k = 0; k < 8; k++)
            sixteens[k] += overflow >> k & LOW_BITS;
    }
    for (int k = 0; k < 8; k++) {
        lanes rest = {0};
        for (int digit = 0; digit < 4; digit++)
            rest |= (digits[digit] >> k & LOW_BITS) << digit;
        word high = __builtin_reduce_add(sixteens[k]), low = __builtin_reduce_add(rest);
        for (int byte = 0; byte < 32; byte += 8)
            ones[k + byte] += 16 * (high >> byte & 255) + (low >> byte & 255);
    }
}

/* A loop of its own on 16-bit numbers, which a compiler turns into vector dot products. */
static word dot_product(const short *a, const short *b, size count)
{
    word sum = 0;
    for (size i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_powers(const word *words, size count, double *powers)
{
    short weights[MOST_TRACES], squares[MOST_TRACES];
    for (size i = 0; i < count; i++) {
        weights[i] = __builtin_popcount(words[i]);
        squares[i] = weights[i] * weights[i];
    }
    powers[0] += dot_product(weights, weights, count);
    powers[1] += dot_product(weights, squares, count);
    powers[2] += dot_product(squares, squares, count);
}

#define EACH(statement) for (size i = 0; i < traces; i++) statement; break

/* Rows lie `stride` words apart. Returns the number of the first guard that fails, or else -1. */
int replay(const step *steps, size count, word *rows, size stride, size traces,
           const table *tables, const word *entries, word *ones, double *powers)
{
    lanes padded[MOST_TRACES / LANES] = {0}; /* zeros past the traces add to no sum */
    word *output = (word *)padded;
    size pieces = (traces + PIECE - 1) / PIECE;
    for (; count; count--, steps++) {
        step s = *steps;
#define A (rows + s.left * stride)[i]
#define B (rows + s.right * stride)[i]
#define OUT (rows + s.out * stride)[i]
        switch (s.op) {
        case CONSTANT: EACH(OUT = s.left);
        case XOR: EACH(OUT = A ^ B);
        case AND: EACH(OUT = A & B);
        case OR: EACH(OUT = A | B);
        case ADD: EACH(OUT = A + B);
        case SUBTRACT: EACH(OUT = A - B);
        case MULTIPLY: EACH(OUT = A * B);
        case LEFT: EACH(OUT = (A << (B & 31)) & -(word)(B < 32));
        case RIGHT: EACH(OUT = (A >> (B & 31)) & -(word)(B < 32));
        case BELOW: EACH(OUT = A < B);
        case LOOK_UP: {
            table t = tables[s.right];
            EACH(OUT = entries[t.first + __builtin_elementwise_min(A - t.address, t.count - 1)]);
        }
        case GUARD: EACH(if (A != s.right) return s.out);
        case OUTPUT:
            for (size i = 0; i < traces; i++)
                output[i] = A ^ B;
            count_bits(padded, pieces, ones + 32 * (size)s.out);
            add_powers(output, pieces * PIECE, powers + 3 * (size)s.out);
        }
    }
    return -1;
}
