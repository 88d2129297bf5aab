"""Record ImageJ's thresholds for generated histograms, which the tests compare ours with.

Needs a JDK and ImageJ: ``python scripts/record_imagej_thresholds.py /usr/share/java/ij.jar``.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

RECORD = Path(__file__).parents[1] / "tests" / "segmentation" / "imagej_thresholds.txt"

PROGRAM = """
import java.util.*;

public class Thresholds {
    public static void main(String[] rules) {
        System.out.println("# ImageJ " + ij.IJ.getVersion() + ": " + String.join(", ", rules)
            + ", then the 256 counts.");
        for (Scanner lines = new Scanner(System.in); lines.hasNextLine(); ) {
            String line = lines.nextLine();
            int[] counts = Arrays.stream(line.split(" ")).mapToInt(Integer::parseInt).toArray();
            var thresholder = new ij.process.AutoThresholder();
            for (String rule : rules)
                System.out.print(thresholder.getThreshold(rule, counts.clone()) + " ");
            System.out.println(line);
        }
    }
}
"""


def histograms(rng: np.random.Generator, each: int = 30) -> list[np.ndarray]:
    """Draw cells on a background, long saturated tails, and a few scattered bins."""
    samples = []
    for _ in range(each):
        background = rng.normal(rng.uniform(0, 60), rng.uniform(1, 12), 5000)
        cells = rng.normal(rng.uniform(70, 240), rng.uniform(3, 40), rng.integers(30, 5000))
        samples.append(np.r_[background, cells])
        samples.append(rng.lognormal(rng.uniform(1, 4), rng.uniform(0.4, 1.5), 5000))
        levels = rng.choice(256, rng.integers(3, 12), replace=False)
        samples.append(np.repeat(levels, rng.integers(1, 900, len(levels))))
    return [np.bincount(np.clip(values, 0, 255).astype(int), minlength=256) for values in samples]


def main(jar: str) -> None:
    lines = [" ".join(map(str, counts)) for counts in histograms(np.random.default_rng(0))]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "Thresholds.java")
        source.write_text(PROGRAM)
        command = ["java", "-cp", jar, str(source), "Otsu", "IsoData", "MaxEntropy"]
        RECORD.write_text(subprocess.check_output(command, input="\n".join(lines), text=True))


if __name__ == "__main__":
    main(sys.argv[1])
