"""The figures that the papers print, under cellgauge's names for the methods."""

#: Gharipour & Liew's Tables 1 to 4: Jaccard, MAD, Hausdorff, Dice FP and Dice FN.
SEGMENTATION = {
    "u2os": {
        "merging": (83.8, 4.6, 13.6, 8.3, 9.7),
        "watershed": (52.4, 11.2, 34.1, 30.5, 31.5),
        "otsu": (76.1, 11.7, 33.9, 12.7, 13.3),
        "bls": (77.6, 8.3, 24.1, 11.8, 12.2),
        "rsfe": (71.7, 6.4, 19.4, 15.6, 16.4),
        "drlse": (72.9, 7.8, 21.3, 15.3, 14.7),
        "two_step": (88.7, 4.2, 12.8, 5.4, 7.1),
        "three_step": (88.4, 4.7, 13.4, 5.3, 5.2),
        "lsbr": (83.2, 5.8, 19.8, 11.8, 9.1),
        "llbwip": (91.6, 3.5, 12.7, 4.7, 3.9),
    },
    "nih3t3": {
        "merging": (53.4, 6.2, 18.7, 28.2, 31.7),
        "watershed": (45.2, 5.9, 19.1, 35.4, 40.5),
        "otsu": (47.3, 12.6, 37.4, 38.4, 33.5),
        "bls": (61.2, 7.5, 22.2, 26.1, 22.9),
        "rsfe": (62.8, 6.8, 21.5, 20.4, 23.5),
        "drlse": (61.6, 7.8, 23.3, 25.3, 23.7),
        "two_step": (73.9, 4.4, 14.2, 16.4, 13.5),
        "three_step": (70.8, 5.7, 16.4, 15.5, 19.7),
        "lsbr": (64.2, 7.2, 19.8, 21.2, 20.4),
        "llbwip": (75.9, 4.1, 14.3, 12.7, 12.2),
    },
    "bbbc005": {
        "merging": (80.4, 1.3, 5.8, 8.0, 12.9),
        "watershed": (75.3, 1.1, 5.0, 13.1, 17.8),
        "otsu": (76.0, 2.3, 5.4, 14.1, 13.9),
        "bls": (68.0, 2.4, 4.6, 18.4, 21.5),
        "rsfe": (70.6, 1.5, 7.0, 17.7, 19.6),
        "drlse": (70.4, 2.7, 4.9, 18.9, 16.7),
        "two_step": (85.6, 1.1, 3.6, 7.7, 8.4),
        "three_step": (83.2, 1.5, 3.9, 10.7, 9.1),
        "lsbr": (75.2, 1.9, 4.7, 14.2, 15.9),
        "llbwip": (83.4, 1.1, 3.5, 8.3, 7.2),
    },
    "simulated": {
        "merging": (65.2, 1.6, 5.1, 18.6, 24.5),
        "watershed": (64.5, 1.2, 5.6, 22.3, 21.8),
        "otsu": (63.2, 1.7, 7.4, 22.7, 24.2),
        "bls": (72.4, 0.9, 4.8, 15.4, 18.5),
        "rsfe": (69.5, 1.5, 7.1, 20.4, 15.5),
        "drlse": (62.0, 1.3, 6.7, 22.9, 23.0),
        "two_step": (76.7, 1.2, 4.8, 12.7, 13.4),
        "three_step": (73.1, 1.4, 5.3, 13.2, 16.7),
        "lsbr": (74.6, 1.4, 4.1, 18.1, 10.9),
        "llbwip": (83.3, 0.8, 3.7, 10.1, 11.8),
    },
}

#: Their Table 5: (FP, FN) on each of the four sets above, by method and splitter.
DETECTION = {
    ("watershed", "none"): ((1.9, 3.0), (11.6, 5.5), (1.9, 2.8), (3.4, 5.7)),
    ("llbwip", "rule_based"): ((0.5, 3.3), (2.6, 5.5), (1.1, 2.7), (4.8, 3.9)),
    ("llbwip", "farhan"): ((0.7, 2.9), (3.9, 5.2), (2.6, 4.1), (3.5, 4.1)),
    ("two_step", "none"): ((0.5, 3.8), (2.8, 6.1), (1.7, 5.3), (4.7, 5.0)),
    ("three_step", "none"): ((0.5, 3.9), (1.7, 11.3), (1.8, 4.9), (6.1, 4.7)),
    ("llbwip", "geodesic"): ((0.3, 2.7), (1.5, 5.0), (1.7, 2.4), (3.5, 3.6)),
}

#: Their abbreviations.
SHORT_NAMES = {
    "merging": "MA",
    "watershed": "WA",
    "otsu": "OT",
    "bls": "BLS",
    "rsfe": "RSFE",
    "drlse": "DRLSE",
    "two_step": "Two-step",
    "three_step": "Three-step",
    "lsbr": "LSBR",
    "llbwip": "LLBWIP",
}

#: Their Table 6 for Jaccard, MAD and Hausdorff, as printed, with its omissions and repeats.
RANKINGS = {
    "u2os": (
        "LLBWIP > Two-step = Three-step > MA = LSBR > BLS = OT = DRLSE = RSFE > WA",
        "LLBWIP > Two-step > MA > Three-step > LSBR > RSFE > DRLSE = BLS > WA = OT",
        "LLBWIP = Two-step > Three-step = MA > RSFE = LSBR = DRLSE > BLS > WA = OT",
    ),
    "nih3t3": (
        "LLBWIP > Two-step > Three-step > LSBR > RSFE = DRLSE = BLS > WA = OT",
        "LLBWIP = Two-step > Three-step > WA = MA = RSFE > LSBR = BLS = DRLSE > OT",
        "Two-step = LLBWIP > Three-step > MA = WA > LSBR > RSFE = BLS = DRLSE > OT",
    ),
    "bbbc005": (
        "Two-step > LLBWIP = Three-step > MA > OT = WA = LSBR > RSFE = DRLSE = BLS",
        "LLBWIP = WA = Two-step = Three-step = MA > RSFE > LSBR > BLS > OT > DRLSE",
        "LLBWIP = Two-step > Three-step > BLS = LSBR > DRLSE > WA = OT = MA > RSFE",
    ),
    "simulated": (
        "LLBWIP > Two-step > Three-step = LSBR > BLS = RSFE > MA = WA = OT = DRLSE",
        "LLBWIP = BLS > Two-step = WA > LSBR = DRLSE = Three-step = RSFE > RSFE = OT",
        "LLBWIP > LSBR > Two-step = BLS > MA = Three-step > WA > DRLSE = RSFE > OT",
    ),
}

#: Dima's Table 2: mean d_seg under conditions 1 to 5, and under all.
D_SEG = {
    "k = 2": (0.664, 0.651, 0.470, 0.599, 0.581, 0.593),
    "Otsu": (0.663, 0.638, 0.355, 0.598, 0.560, 0.563),
    "MaxEntropy": (0.702, 0.666, 0.130, 0.697, 0.601, 0.559),
    "k = 3": (0.422, 0.387, 0.255, 0.311, 0.290, 0.333),
    "k = 4": (0.310, 0.286, 0.174, 0.247, 0.216, 0.247),
    "k = 5": (0.237, 0.223, 0.130, 0.221, 0.217, 0.206),
    "Canny": (0.256, 0.242, 0.209, 0.312, 0.242, 0.252),
    "Threshold": (0.141, 0.122, 0.099, 0.215, 0.283, 0.172),
    "IsoData": (0.885, 0.651, 0.422, 0.718, 0.680, 0.671),
}

#: The SNR of Dima's five conditions (Table 1).
SNR = (25, 103, 221, 20, 50)
