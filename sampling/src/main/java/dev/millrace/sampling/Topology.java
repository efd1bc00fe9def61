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

    /** Reads the variables that torchrun, Open MPI or SLURM set, in that order. With none, this process is alone. */
    public static Topology fromEnvironment() {
        return fromEnvironment(System.getenv());
    }

    /** Like {@link #fromEnvironment()}, with these variables. */
    public static Topology fromEnvironment(Map<String, String> variables) {
        // SLURM comes last, because the others are often started under it with one task for many ranks.
        for (List<String> names : List.of(
                List.of("RANK", "WORLD_SIZE"),
                List.of("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
                List.of("SLURM_PROCID", "SLURM_NTASKS"))) {
            String rank = variables.get(names.get(0));
            String size = variables.get(names.get(1));
            if (rank == null && (size == null || names.get(1).equals("SLURM_NTASKS"))) {
                continue;
            }
            try {
                // A batch script that asked for no number of tasks is one task.
                String world = size == null && names.get(0).equals("SLURM_PROCID") ? "1" : String.valueOf(size);
                return new Topology(Integer.parseInt(String.valueOf(rank).strip()), Integer.parseInt(world.strip()));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "%s=%s and %s=%s are not a rank and a world size"
                                .formatted(names.get(0), rank, names.get(1), size),
                        e);
            }
        }
        return SINGLE;
    }

    @Override
    public String toString() {
        return "rank " + rank + " of " + worldSize;
    }
}
