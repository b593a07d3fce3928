from router_core.cli import main

main()
