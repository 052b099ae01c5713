"""Twenty short pools. Leaving a block ends its workers with SIGTERM."""

from multiprocessing import Pool


def work(count):
    return sum(i * i for i in range(count))


if __name__ == "__main__":
    for _ in range(20):
        with Pool(2) as pool:
            pool.map(work, [1_000_000] * 4)
