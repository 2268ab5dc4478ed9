module dagger/app

go 1.26.1
