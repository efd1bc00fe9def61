package dev.millrace.sampling;

import java.util.List;
import java.util.Map;

/**
 * This process's place among those that share the data.
 *
 * @param rank from 0 to {@code worldSize - 1}
 * @param worldSize the number of processes
 */
public record Topology(int rank, int worldSize) {
    /** One process that gets all the data. */
    public static final Topology SINGLE = new Topology(0, 1);

    public Topology {
        if (worldSize < 1) {
            throw new IllegalArgumentException("worldSize must be at least 1, got " + worldSize);
        }
        if (rank < 0 || rank >= worldSize) {
            throw new IllegalArgumentException("rank must be from 0 to " + (worldSize - 1) + ", got " + rank);
        }
    }

    /** Reads the variables that torchrun, Open MPI or SLURM's srun set, in that order. With none, this process is alone. */
    public static Topology fromEnvironment() {
        return fromEnvironment(System.getenv());
    }

    /** Like {@link #fromEnvironment()}, with these variables. */
    public static Topology fromEnvironment(Map<String, String> variables) {
        // SLURM comes last, because the others are often started under it with one task for many ranks.
        for (List<String> names :
                List.of(List.of("RANK", "WORLD_SIZE"), List.of("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"))) {
            if (names.stream().anyMatch(variables::containsKey)) {
                return parse(variables, names.get(0), names.get(1));
            }
        }
        if (!isSlurmTask(variables)) {
            return SINGLE;
        }
        // A step may have fewer tasks than its job.
        return parse(
                variables,
                "SLURM_PROCID",
                variables.containsKey("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS");
    }

    /** A batch script or an interactive shell is told that it is task 0 of the whole job, though no other was started. */
    private static boolean isSlurmTask(Map<String, String> variables) {
        String task = variables.get("SLURM_PROCID");
        String step = variables.get("SLURM_STEP_ID");
        if (task == null || !task.strip().equals("0")) {
            return task != null;
        }
        // The steps that srun starts count from 0. SLURM's own have numbers just below 2^32.
        return step == null ? variables.containsKey("SLURM_STEP_NUM_TASKS") : step.matches("\\d{1,9}");
    }

    private static Topology parse(Map<String, String> variables, String rankName, String sizeName) {
        String rank = String.valueOf(variables.get(rankName));
        String size = String.valueOf(variables.get(sizeName));
        try {
            return new Topology(Integer.parseInt(rank.strip()), Integer.parseInt(size.strip()));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "%s=%s and %s=%s are not a rank and a world size".formatted(rankName, rank, sizeName, size), e);
        }
    }

    @Override
    public String toString() {
        return "rank " + rank + " of " + worldSize;
    }
}
