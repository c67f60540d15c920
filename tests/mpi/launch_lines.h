/* How to start real ranks on this machine alone, as root or not, on few cores. */
#ifndef TESTS_MPI_LAUNCH_LINES_H
#define TESTS_MPI_LAUNCH_LINES_H

#define OPEN_MPI "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none"
#define HYDRA_OPTIONS " -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1"
#define HYDRA "mpiexec.hydra" HYDRA_OPTIONS

/* hwloc's gl plugin would look for X servers; UCX's memory hooks crash ThreadSanitizer. */
#define LOOPBACK                                                                         \
    "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo "           \
    "OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_plm=isolated "                           \
    "OMPI_MCA_odls_base_sigkill_timeout=0 "                                              \
    "PMIX_MCA_ptl_base_if_include=lo UCX_TLS=self,sm UCX_MEM_EVENTS=no FI_PROVIDER=tcp " \
    "FI_TCP_IFACE=lo I_MPI_FABRICS=shm "                                                 \
    "HWLOC_COMPONENTS=-gl,-opencl"

#endif
