"""A slot of five reels, three rows and twenty lines, with wilds. A spin's win is in total bets."""

CHERRY, LEMON, PLUM, BELL, BAR, SEVEN, WILD = range(7)
LETTERS = "CLPBR7W"

REELS = [
    [LETTERS.index(letter) for letter in strip]
    for strip in (
        "CLPCBLCRPLC7BPCLRCPBLC7PLCBRPL",
        "LCPWBCLRPCL7BPLCRWPBCL7PCLBRPC",
        "PCLBWCPRLCP7BLCPRCLBWC7LPCBRLC",
        "CPLBCWLRPCL7BPCLRCPWBL7CPLBRCP",
        "LPCBLCRWPLC7BPCLRPCBLC7PLCBRPC",
    )
]

# Each line's row on each reel, from the top.
LINES = [
    [int(row) for row in line]
    for line in (
        *("11111", "00000", "22222", "01210", "21012", "00100", "22122", "12221", "10001", "10101"),
        *("12121", "01010", "21212", "11011", "11211", "01110", "21112", "00122", "22100", "02020"),
    )
]

# Line bets won for 0 to 5 of a symbol in a row, from the left.
PAYS = [
    [0, 0, 0, 3, 10, 30],
    [0, 0, 0, 5, 15, 50],
    [0, 0, 0, 8, 25, 80],
    [0, 0, 0, 15, 60, 200],
    [0, 0, 0, 30, 120, 500],
    [0, 0, 0, 60, 300, 2000],
]


def window_of(rng):
    window = [0] * 15
    for reel in range(5):
        strip = REELS[reel]
        stop = rng.below(len(strip))
        for row in range(3):
            window[3 * reel + row] = strip[(stop + row) % len(strip)]
    return window


def line_pay(window, line):
    symbol = window[line[0]]  # the first reel has no wilds
    count = 1
    while count < 5 and window[3 * count + line[count]] in (symbol, WILD):
        count += 1
    return PAYS[symbol][count]


def win_of(window):
    win = 0
    for line in LINES:
        win += line_pay(window, line)
    return win / len(LINES)


def spin(rng):
    return win_of(window_of(rng))
