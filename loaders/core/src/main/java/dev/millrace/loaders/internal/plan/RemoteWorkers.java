package dev.millrace.loaders.internal.plan;

/** Where a loader's tasks run if not on its own threads. {@code millrace-cluster} implements it. */
public interface RemoteWorkers {
    /** Returns the most tasks that a run has out at once. */
    int tasksInFlight();

    /** Has some {@link RemoteTasks#run} do this task, again elsewhere if need be, and waits for the result. Many threads call it. */
    byte[] execute(byte[] task) throws InterruptedException;

    /** Says what tasks are waiting for. */
    String waitingFor();
}
